package yamltree

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/secret"
)

// Span is the place of a secret in the text of a file, including its anchor and tag. It lets a
// secret be rewritten without touching a byte around it.
type Span struct {
	Start, End int
	Pos        problem.Pos
	Anchor     string
	Tag        Tag    // a merge tag on it
	Comment    string // one inside the span, which only a block scalar can have

	// Decrypted says that the value is tagged !DEC. Then Text is its plaintext,
	// and otherwise its ciphertext.
	Decrypted bool
	Text      string
}

// Secrets finds the secrets in the text of a file, in order.
func Secrets(file, text string) ([]Span, error) {
	root, err := parseDocument(file, text)
	if root == nil {
		return nil, err
	}
	f := spanFinder{file: file, text: text, lines: lineStarts(text)}
	f.find(root)
	return f.spans, f.problems.Err()
}

type spanFinder struct {
	file, text string
	lines      []int
	spans      []Span
	problems   problem.List
}

func (f *spanFinder) find(n *yaml.Node) {
	s := Span{Pos: problem.Pos{File: f.file, Line: n.Line, Column: n.Column}, Anchor: n.Anchor}
	switch tag := writtenTag(n); {
	case tag == TagDecrypted && (n.Kind != yaml.ScalarNode || n.Value == ""):
		f.problems.Add(problem.Errorf(s.Pos, "!DEC needs text after it"))
	case tag == TagDecrypted:
		s.Decrypted, s.Text = true, unmask(n.Value)
		f.add(s, n)
	case holdsSecret(n):
		var err error
		if s.Text, err = secret.Parse(unmask(n.Value)); err != nil {
			f.problems.Add(problem.Errorf(s.Pos, "%w", err))
		}
		if tag != tagEncrypted {
			s.Tag = Tag(tag)
		}
		f.add(s, n)
	}
	for _, child := range n.Content {
		f.find(child)
	}
}

// add finds where the scalar n ends, since the parser reports only its start.
func (f *spanFinder) add(s Span, n *yaml.Node) {
	s.Start = f.lines[n.Line-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(f.text[s.Start:])
		s.Start += size
	}
	rest := f.text[s.Start:]
	for _, property := range []string{n.Anchor, writtenTag(n)} {
		if property != "" {
			rest = skipProperty(rest)
		}
	}
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		rest = skipQuoted(rest, '"', `\\`, `\"`)
	case n.Style&yaml.SingleQuotedStyle != 0:
		rest = skipQuoted(rest, '\'', `''`)
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		body := skipLine(rest)
		if _, comment, ok := strings.Cut(rest[:len(rest)-len(body)], "#"); ok {
			s.Comment = "#" + comment
		}
		rest = skipVisible(body, n.Value)
	default:
		rest = skipVisible(rest, n.Value)
	}
	s.End = len(f.text) - len(rest)
	f.spans = append(f.spans, s)
}

// skipProperty skips an anchor or a tag, and the space and comments after it.
func skipProperty(text string) string {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsSpace(r) })
	for text = strings.TrimLeft(text, " \t\r\n"); strings.HasPrefix(text, "#"); {
		text = strings.TrimLeft(skipLine(text), " \t\r\n")
	}
	return text
}

func skipLine(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool { return r != '\n' && r != '\r' })
}

// skipQuoted skips a quoted scalar. A quote inside one of the escapes does not end it.
func skipQuoted(text string, quote byte, escapes ...string) string {
	for i := 1; i < len(text); i++ {
		if slices.Contains(escapes, text[i:min(i+2, len(text))]) {
			i++
		} else if text[i] == quote {
			return text[i+1:]
		}
	}
	return ""
}

// skipVisible skips a scalar without escapes, whose text differs from its value only in white space.
func skipVisible(text, value string) string {
	const blank = " \t\r\n"
	for _, r := range value {
		if !strings.ContainsRune(blank, r) {
			text = strings.TrimLeft(text, blank)
			_, size := utf8.DecodeRuneInString(text)
			text = text[size:]
		}
	}
	return text
}
