// Package styled holds lines of coloured text that are safe to show.
//
// Text enters a Line only through a Style, which escapes every control
// character. So whatever a node, a site or a server says, the only escape
// sequences that reach a terminal are the colours that Render adds.
package styled

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Style is a way to show text. The colours are the terminal's own, so that they
// suit its background without asking what that is.
type Style string

// The styles, as the parameters of their escape sequences.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Line is one line of text, without its newline. The zero Line is blank.
type Line []span

type span struct {
	style Style
	text  string
}

// Text returns text as one line, even if it holds newlines.
func (s Style) Text(text string) Line {
	if text == "" {
		return nil
	}
	return Line{{s, escape(text)}}
}

// Textf formats its arguments as one line.
func (s Style) Textf(format string, args ...any) Line {
	return s.Text(fmt.Sprintf(format, args...))
}

// Block returns a line for each line of text.
func (s Style) Block(text string) []Line {
	var lines []Line
	for line := range strings.Lines(text) {
		lines = append(lines, s.Text(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// Join puts parts end to end.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Indent moves lines to the right by n columns.
func Indent(n int, lines ...Line) []Line {
	margin := Plain.Text(strings.Repeat(" ", n))
	moved := make([]Line, len(lines))
	for i, line := range lines {
		if len(line) > 0 {
			moved[i] = Join(margin, line)
		}
	}
	return moved
}

// Render returns the line as text, with escape sequences if color is set.
func (l Line) Render(color bool) string {
	var b strings.Builder
	for _, s := range l {
		if color && s.style != Plain {
			b.WriteString("\x1b[" + string(s.style) + "m" + s.text + "\x1b[m")
		} else {
			b.WriteString(s.text)
		}
	}
	return b.String()
}

// String returns the line without colour.
func (l Line) String() string { return l.Render(false) }

// Lead returns the style of the line's first text that is not blank.
func (l Line) Lead() Style {
	for _, s := range l {
		if strings.TrimSpace(s.text) != "" {
			return s.style
		}
	}
	return Plain
}

// Width returns how many columns the line takes.
func (l Line) Width() int { return ansi.StringWidth(l.String()) }

// Pad fills the line with spaces up to width.
func (l Line) Pad(width int) Line {
	return Join(l, Plain.Text(strings.Repeat(" ", max(0, width-l.Width()))))
}

// Fit cuts the line to at most width columns, and marks the cut. Tabs, whose
// width depends on where they fall, become spaces.
func (l Line) Fit(width int) Line {
	flat := slices.Clone(l)
	for i := range flat {
		flat[i].text = strings.ReplaceAll(flat[i].text, "\t", " ")
	}
	if flat.Width() <= width {
		return flat
	}
	var cut Line
	for _, s := range flat {
		room := width - 1 - cut.Width()
		if room < 0 {
			break
		}
		if ansi.StringWidth(s.text) > room {
			return append(cut, span{s.style, ansi.Truncate(s.text, room, "") + "…"})
		}
		cut = append(cut, s)
	}
	return cut
}

// Unsafe reports whether a terminal may act on r instead of showing it: it is a
// control character other than tab, or it breaks or reorders a line.
func Unsafe(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return r != '\t' && unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escape(text string) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if Unsafe(r) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", text[:size]), `"`))
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}
