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
	escape = regexp.MustCompile(`(?s)\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|.)`)

	name    = regexp.MustCompile(`^[\pL_][\pL\d_]*`)
	index   = regexp.MustCompile(`^\d+`)
	number  = regexp.MustCompile(`^(0[xXoObB][\da-fA-F_]+|\d[\d_]*(\.\d[\d_]*)?([eE][-+]?\d+)?)`)
	quoted  = regexp.MustCompile(`(?s)^("([^"\\]|\\.)*"|'([^'\\]|\\.)*')`)
	symbols = regexp.MustCompile(`^(\*\*|//|[=!<>]=|[-+*/%~<>=.,:|()\[\]{}])`)
)

type lexer struct {
	place
	dialect dialect
	rest    string
	tokens  []token

	rawStart, rawEnd *regexp.Regexp
}

func lex(file, source string) ([]token, ending, error) {
	source = strings.TrimPrefix(source, "\ufeff")
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	l := &lexer{place: place{file, 1, 1}, rest: source}
	d, header, err := readHeader(l.place, source)
	if err != nil {
		return nil, ending{}, err
	}
	l.skip(header)
	l.dialect = d
	l.rawStart, l.rawEnd = d.raw()
	end := ending{newline: d.newline, newlines: trailing(l.rest, "\n")}
	for tagStart := d.tagStart(); ; {
		found := tagStart.FindStringSubmatchIndex(l.rest)
		if found == nil {
			end.inText = strings.HasSuffix(l.rest, "\n")
			l.text(len(l.rest), "", false)
			l.emit(tokenEnd, "", 0)
			return l.tokens, end, nil
		}
		opener, sign := l.rest[found[2]:found[3]], l.rest[found[4]:found[5]]
		l.text(found[0], sign, opener != d.variable.start)
		if err := l.tag(opener, len(opener+sign)); err != nil {
			return nil, ending{}, err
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

// text reads the text before a tag, less the space that the tag's sign and kind ask it to drop.
func (l *lexer) text(width int, sign string, block bool) {
	text := l.rest[:width]
	lineStart := strings.LastIndexByte(text, '\n') + 1
	switch {
	case sign == "-":
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	case sign == "" && block && l.dialect.lstripBlocks && (lineStart > 0 || l.column == 1) && strings.TrimSpace(text[lineStart:]) == "":
		text = text[:lineStart]
	}
	if text == "" {
		l.skip(width)
		return
	}
	l.emit(tokenText, strings.ReplaceAll(text, "\n", l.dialect.newline), width)
}

// trimAfter drops the space after a closing delimiter, as its sign asks.
func (l *lexer) trimAfter(sign string, block bool) {
	switch {
	case sign == "-":
		l.skipSpace()
	case sign == "" && block && l.dialect.trimBlocks && strings.HasPrefix(l.rest, "\n"):
		l.skip(1)
	}
}

// tag reads a tag whose opener, with its sign, has this width.
func (l *lexer) tag(opener string, width int) error {
	switch {
	case opener == l.dialect.comment.start:
		return l.comment(width)
	case opener == l.dialect.variable.start:
		return l.code(width, l.dialect.variable, delimiters{"{{", "}}"})
	case l.rawStart.MatchString(l.rest[width:]):
		return l.raw(width)
	}
	return l.code(width, l.dialect.block, delimiters{"{%", "%}"})
}

func (l *lexer) comment(width int) error {
	marks := l.dialect.comment
	body, _, closed := strings.Cut(l.rest[width:], marks.end)
	if !closed {
		return l.errorf("%q starts a comment that no %q ends", marks.start, marks.end).Hint("put text such as ${#list[@]} inside {%% raw %%}")
	}
	l.skip(width + len(body) + len(marks.end))
	sign := ""
	if strings.HasSuffix(body, "-") || strings.HasSuffix(body, "+") {
		sign = body[len(body)-1:]
	}
	l.trimAfter(sign, true)
	return nil
}

func (l *lexer) raw(width int) error {
	start := l.place
	match := l.rawStart.FindStringSubmatch(l.rest[width:])
	l.skip(width + len(match[0]))
	l.trimAfter(match[1], false)
	found := l.rawEnd.FindStringIndex(l.rest)
	if found == nil {
		return start.errorf(`"raw" has no "endraw"`)
	}
	match = l.rawEnd.FindStringSubmatch(l.rest[found[0]:])
	l.text(found[0], match[1], true)
	l.skip(len(match[0]))
	l.trimAfter(match[2], true)
	return nil
}

// code reads the tokens of one tag. The parser gets the usual delimiters, whichever are written.
func (l *lexer) code(width int, written, usual delimiters) error {
	start := l.place
	l.emit(tokenSymbol, usual.start, width)
	for brackets, words := 0, 0; ; words++ {
		if words > maxWords {
			return start.errorf("the tag has more than %d words", maxWords)
		}
		if l.skipSpace(); l.rest == "" {
			return start.errorf("%q has no %q", written.start, written.end)
		}
		for _, sign := range []string{"", "-", "+"} {
			if brackets <= 0 && strings.HasPrefix(l.rest, sign+written.end) {
				l.emit(tokenSymbol, usual.end, len(sign+written.end))
				l.trimAfter(sign, usual.end == "%}")
				return nil
			}
		}
		switch l.rest[0] {
		case '{', '[':
			brackets++
		case '}', ']':
			brackets--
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
