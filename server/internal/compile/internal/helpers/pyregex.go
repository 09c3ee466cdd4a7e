package helpers

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// pyRegex is a pattern that means what it does in Python. Go parses and compiles it, but cannot
// run it: package regexp has other rules for $, \b and empty matches.
type pyRegex struct {
	program *syntax.Prog
	names   []string // of the groups; the first is the whole match
}

func compilePyRegex(pattern string, ignoreCase, multiline bool) (*pyRegex, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	if multiline {
		flags &^= syntax.OneLine
	}
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern is longer than %d KiB", maxPattern>>10)
	}
	tree, err := syntax.Parse(translate(pattern), flags)
	if err != nil {
		return nil, explain(err, pattern)
	}
	re := &pyRegex{names: tree.CapNames()}
	re.markDollars(tree)
	re.program, err = syntax.Compile(tree.Simplify())
	return re, err
}

const maxPattern = 64 << 10

// markDollars turns each $ into a group after the last real one, since a program cannot tell $ from \Z.
func (re *pyRegex) markDollars(tree *syntax.Regexp) {
	for _, sub := range tree.Sub {
		re.markDollars(sub)
	}
	if tree.Op == syntax.OpEndText && tree.Flags&syntax.WasDollar != 0 {
		*tree = syntax.Regexp{Op: syntax.OpCapture, Cap: len(re.names), Sub: []*syntax.Regexp{{Op: syntax.OpEmptyMatch}}}
	}
}

var unsupportedSyntax = regexp.MustCompile(`^(?:\(\?(?:<?[=!]|P=|[>(])|\\[1-9]|[*+?}]\+)`)

// explain words a parser's error in terms of the pattern as it was written.
func explain(err error, pattern string) error {
	e, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	if part := unsupportedSyntax.FindString(e.Expr); part != "" {
		return fmt.Errorf("%s is not supported: a pattern has no lookaround, back-references, conditions or atomic parts", part)
	}
	if strings.Contains(pattern, e.Expr) {
		pattern = e.Expr
	}
	return fmt.Errorf("%s: %#.80q", e.Code, pattern)
}

const escapeToken = `\\(?:u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`

var (
	// patternToken matches a quotation, an escape, a comment, a set or a count.
	patternToken = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\x\{\w+\}|` + escapeToken + `|\(\?#[^)]*\)|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]\\])*\]|\{(?:\d+|\d*,\d*)\}`)
	escapeInSet  = regexp.MustCompile(`(?s)` + escapeToken)
	leadingZeros = regexp.MustCompile(`\b0+\B`)
)

// translate writes a Python pattern in Go's syntax. What only Go knows, such as \pL, stays.
func translate(pattern string) string {
	return patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case token[0] == '(':
			return ""
		case token[0] == '{':
			return leadingZeros.ReplaceAllString(strings.Replace(token, "{,", "{0,", 1), "")
		case token[0] == '[':
			return escapeInSet.ReplaceAllStringFunc(token, func(escape string) string {
				if escape == `\b` {
					return `\x08`
				}
				return cmp.Or(classMembers(escape), translateEscape(escape))
			})
		case classMembers(strings.ToLower(token)) == "":
			return translateEscape(token)
		case token == strings.ToLower(token):
			return "(?-i:[" + classMembers(token) + "])"
		}
		return "(?-i:[^" + classMembers(strings.ToLower(token)) + "])"
	})
}

func translateEscape(escape string) string {
	switch {
	case escape == `\Z`:
		return `\z`
	case len(escape) > 2 && (escape[1] == 'u' || escape[1] == 'U'):
		return `\x{` + escape[2:] + `}`
	case escape[1] >= utf8.RuneSelf:
		return escape[1:]
	}
	return escape
}

// classMembers lists what a class such as \w holds, as one would between brackets. It is empty for any other escape.
func classMembers(escape string) string {
	switch escape {
	case `\d`:
		return `\p{Nd}`
	case `\D`:
		return `\P{Nd}`
	case `\s`:
		return `\t-\r\x1c-\x1f\x85\pZ`
	case `\S`:
		return `\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\p{Cf}\p{Co}\p{Cn}\pL\pM\pN\pP\pS`
	case `\w`:
		return `_\pL\pN`
	case `\W`: // The single characters are the connecting punctuation other than _.
		return `\pC\pM\pS\pZ\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\x{203F}\x{2040}\x{2054}\x{FE33}\x{FE34}\x{FE4D}-\x{FE4F}\x{FF3F}\p{Po}`
	}
	return ""
}

func isWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }
