package keyfile

import (
	"cmp"
	"slices"
	"strings"
)

const blanks = " \t"

// span is a range of a text's bytes.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

// splice replaces a span.
type splice struct {
	span
	with string
}

// spliced applies splices that do not overlap.
func spliced(text string, splices ...splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	done := 0
	for _, s := range splices {
		b.WriteString(text[done:s.start])
		b.WriteString(s.with)
		done = s.end
	}
	b.WriteString(text[done:])
	return b.String()
}

// lineStart returns where the line that holds an offset starts.
func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }

// nextLine returns where the line after an offset starts, or the end of the text.
func nextLine(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(text)
}

// firstLine returns a text's first line, without its ending or trailing blanks.
func firstLine(text string) string { return strings.TrimRight(text[:nextLine(text, 0)], blanks+"\r\n") }

// indentOf returns the blanks that a text starts with.
func indentOf(text string) string { return text[:len(text)-len(strings.TrimLeft(text, blanks))] }

// endingOf returns the line ending that a text uses.
func endingOf(text string) string {
	if strings.HasSuffix(text[:nextLine(text, 0)], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// insertLines returns the splice that adds lines at the start of a line, or at the end of the text.
func insertLines(text string, at int, lines ...string) splice {
	ending := endingOf(text)
	added := strings.Join(lines, ending) + ending
	if at > 0 && text[at-1] != '\n' {
		added = ending + added
	}
	return splice{span{at, at}, added}
}
