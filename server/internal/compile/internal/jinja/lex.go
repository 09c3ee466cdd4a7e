package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWords bounds one tag, and so the depth of a chain such as 1+1+1.
const maxWords = 10_000

type tokenKind int

const (
	tokenEnd    tokenKind = iota // the end of the template
	tokenText                    // text between tags
	tokenSymbol                  // an operator, a bracket or a tag's delimiter
	tokenName
	tokenNumber
	tokenString // its text has the escapes resolved
)

type token struct {
	place
	kind tokenKind
	text string
}

func (t token) String() string {
	switch t.kind {
	case tokenEnd:
		return "the end of the template"
	case tokenString:
		return "a string"
	}
	return strconv.Quote(t.text)
}

var (
	tagStart = regexp.MustCompile(`\{[{%#][-+]?`)
	rawStart = regexp.MustCompile(`^\s*raw\s*(-?)%\}`)
	rawEnd   = regexp.MustCompile(`\{%([-+]?)\s*endraw\s*([-+]?)%\}`)
	escape   = regexp.MustCompile(`(?s)\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|.)`)

	name    = regexp.MustCompile(`^[\pL_][\pL\d_]*`)
	index   = regexp.MustCompile(`^\d+`)
	number  = regexp.MustCompile(`^(0[xXoObB][\da-fA-F_]+|\d[\d_]*(\.\d[\d_]*)?([eE][-+]?\d+)?)`)
	quoted  = regexp.MustCompile(`(?s)^("([^"\\]|\\.)*"|'([^'\\]|\\.)*')`)
	symbols = regexp.MustCompile(`^(\*\*|//|[=!<>]=|[-+*/%~<>=.,:|()\[\]{}])`)
)

type lexer struct {
	place
	rest   string
	tokens []token
}

func lex(file, source string) ([]token, error) {
	source = strings.TrimPrefix(source, "\ufeff")
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	l := &lexer{place: place{file, 1, 1}, rest: source}
	for {
		found := tagStart.FindStringIndex(l.rest)
		if found == nil {
			l.text(len(l.rest), false)
			l.emit(tokenEnd, "", 0)
			return l.tokens, nil
		}
		opener := l.rest[found[0]:found[1]]
		l.text(found[0], strings.HasSuffix(opener, "-"))
		if err := l.tag(opener); err != nil {
			return nil, err
		}
	}
}

func (l *lexer) skip(n int) {
	for _, r := range l.rest[:n] {
		if l.column++; r == '\n' {
			l.line, l.column = l.line+1, 1
		}
	}
	l.rest = l.rest[n:]
}

func (l *lexer) skipSpace() {
	l.skip(len(l.rest) - len(strings.TrimLeftFunc(l.rest, unicode.IsSpace)))
}

func (l *lexer) emit(kind tokenKind, text string, width int) {
	l.tokens = append(l.tokens, token{l.place, kind, text})
	l.skip(width)
}

func (l *lexer) text(width int, trim bool) {
	text := l.rest[:width]
	if trim {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	if text == "" {
		l.skip(width)
		return
	}
	l.emit(tokenText, text, width)
}

// trimAfter drops the space after a closing delimiter, as its sign asks.
func (l *lexer) trimAfter(sign string, block bool) {
	switch {
	case sign == "-":
		l.skipSpace()
	case sign == "" && block && strings.HasPrefix(l.rest, "\n"):
		l.skip(1)
	}
}

func (l *lexer) tag(opener string) error {
	switch {
	case opener[1] == '#':
		return l.comment(opener)
	case opener[1] == '{':
		return l.code(opener, "}}")
	case rawStart.MatchString(l.rest[len(opener):]):
		return l.raw(opener)
	}
	return l.code(opener, "%}")
}

func (l *lexer) comment(opener string) error {
	body, _, closed := strings.Cut(l.rest[len(opener):], "#}")
	if !closed {
		return l.errorf(`"{#" starts a comment that no "#}" ends`).Hint("put text such as ${#list[@]} inside {%% raw %%}")
	}
	l.skip(len(opener) + len(body) + len("#}"))
	sign := ""
	if strings.HasSuffix(body, "-") || strings.HasSuffix(body, "+") {
		sign = body[len(body)-1:]
	}
	l.trimAfter(sign, true)
	return nil
}

func (l *lexer) raw(opener string) error {
	start := l.place
	match := rawStart.FindStringSubmatch(l.rest[len(opener):])
	l.skip(len(opener) + len(match[0]))
	l.trimAfter(match[1], false)
	found := rawEnd.FindStringIndex(l.rest)
	if found == nil {
		return start.errorf(`"raw" has no "endraw"`)
	}
	match = rawEnd.FindStringSubmatch(l.rest[found[0]:])
	l.text(found[0], match[1] == "-")
	l.skip(len(match[0]))
	l.trimAfter(match[2], true)
	return nil
}

// code reads the tokens of one tag.
func (l *lexer) code(opener, closer string) error {
	start := l.place
	l.emit(tokenSymbol, opener[:2], len(opener))
	for braces, words := 0, 0; ; words++ {
		if words > maxWords {
			return start.errorf("the tag has more than %d words", maxWords)
		}
		if l.skipSpace(); l.rest == "" {
			return start.errorf("%q has no %q", opener[:2], closer)
		}
		for _, sign := range []string{"", "-", "+"} {
			if braces <= 0 && strings.HasPrefix(l.rest, sign+closer) {
				l.emit(tokenSymbol, closer, len(sign+closer))
				l.trimAfter(sign, closer == "%}")
				return nil
			}
		}
		switch l.rest[0] {
		case '{':
			braces++
		case '}':
			braces--
		}
		if err := l.word(); err != nil {
			return err
		}
	}
}

func (l *lexer) word() error {
	digits := number
	if last := l.tokens[len(l.tokens)-1]; last.kind == tokenSymbol && last.text == "." {
		digits = index // rows.0.1 holds no fraction
	}
	if text := name.FindString(l.rest); text != "" {
		l.emit(tokenName, text, len(text))
	} else if text := digits.FindString(l.rest); text != "" {
		l.emit(tokenNumber, text, len(text))
	} else if text := symbols.FindString(l.rest); text != "" {
		l.emit(tokenSymbol, text, len(text))
	} else if text := quoted.FindString(l.rest); text != "" {
		l.emit(tokenString, escape.ReplaceAllStringFunc(text[1:len(text)-1], unescape), len(text))
	} else if r, _ := utf8.DecodeRuneInString(l.rest); r == '"' || r == '\'' {
		return l.errorf("this string does not end")
	} else {
		return l.errorf("unexpected %q", r)
	}
	return nil
}

// unescape reads one escape as Python does: one it does not know, such as the
// \. of a regular expression, stays as written.
func unescape(s string) string {
	if s == "\\\n" {
		return ""
	}
	if s == `\'` || s == `\"` {
		return s[1:]
	}
	if code, err := strconv.ParseInt(s[1:], 8, 32); err == nil {
		return string(rune(code))
	}
	if r, _, _, err := strconv.UnquoteChar(s, 0); err == nil {
		return string(r)
	}
	return s
}
