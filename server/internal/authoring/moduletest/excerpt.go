package moduletest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
)

// This file picks, from a text that a case did not expect, the lines that show why.

const (
	// around is how many lines are shown on each side of one that matters.
	around = 2
	// maxShown is the most lines shown of a text or a diff, and maxWidth the most characters of a line.
	maxShown = 30
	maxWidth = 200
)

func isOneLine(text string) bool { return !strings.Contains(strings.TrimSuffix(text, "\n"), "\n") }

func splitLines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

// difference says how a text differs from the expected one.
func difference(expected, got string) string {
	switch {
	case isOneLine(expected) && isOneLine(got):
		return fmt.Sprintf("is %q, not %q", got, expected)
	case got == expected+"\n":
		return "ends with a newline, which is not expected"
	case got+"\n" == expected:
		return "lacks the newline at its end"
	}
	return lineDiff(expected, got)
}

func lineDiff(expected, got string) string {
	const header = 2 // the lines that name the two sides
	return "differs (-expected +got):" + below(splitLines(udiff.Unified("expected", "got", expected, got))[header:])
}

// outline returns data much as YAML has it, with a line for each value and the keys in order.
func outline(v *suilv1.Value) string {
	nested := func(v *suilv1.Value) string { return strings.Join(splitLines(outline(v)), "\n  ") + "\n" }
	var b strings.Builder
	for _, item := range v.GetListValue().GetItems() {
		b.WriteString("- " + nested(item))
	}
	byKey := func(x, y *suilv1.Entry) int { return strings.Compare(x.GetKey(), y.GetKey()) }
	for _, e := range slices.SortedFunc(slices.Values(v.GetMapValue().GetEntries()), byKey) {
		separator := ": "
		if len(e.GetValue().GetListValue().GetItems())+len(e.GetValue().GetMapValue().GetEntries()) > 0 {
			separator = ":\n  "
		}
		b.WriteString(e.GetKey() + separator + nested(e.GetValue()))
	}
	if b.Len() > 0 {
		return b.String()
	}
	text := catalog.Format(v)
	if text == "" || text != strings.TrimSpace(text) || !isOneLine(text) {
		text = strconv.Quote(text)
	}
	return text + "\n"
}

// missing says that a text lacks a piece, and shows what it has that is most like it.
func missing(piece, got string) string {
	if isOneLine(got) {
		return fmt.Sprintf("lacks %q: it is %q", piece, got)
	}
	lines, wanted := splitLines(got), splitLines(piece)
	// Of several lines, the one to look for is the first that is not there.
	lacked := wanted[max(0, slices.IndexFunc(wanted, func(line string) bool { return !strings.Contains(got, line) }))]
	if i := mostAlike(lacked, lines); i >= 0 {
		return fmt.Sprintf("lacks %q; the nearest is line %d:", piece, i+1) + excerpt(lines, []int{i})
	}
	return fmt.Sprintf("lacks %q, and has no line like it:", piece) + below(numbered(lines, 0, len(lines), nil))
}

// unwanted says that a text has a piece, and shows where.
func unwanted(piece, got string) string {
	if isOneLine(got) {
		return fmt.Sprintf("contains %q: it is %q", piece, got)
	}
	var found []int
	line, parts := 0, strings.Split(got, piece)
	for _, before := range parts[:min(len(parts)-1, maxShown)] {
		line += strings.Count(before, "\n")
		found, line = append(found, line), line+strings.Count(piece, "\n")
	}
	return fmt.Sprintf("contains %q:", piece) + excerpt(splitLines(got), found)
}

// mostAlike returns the index of the line that has most of the piece's runs of three
// bytes, or -1 if none has a third of them.
func mostAlike(piece string, lines []string) int {
	const run = 3
	piece = strings.TrimSpace(piece)
	best, most := -1, (len(piece)-run)/3
	for i, line := range lines {
		shared := 0
		for start := range len(piece) - run + 1 {
			if strings.Contains(line, piece[start:start+run]) {
				shared++
			}
		}
		if shared > max(most, 0) {
			best, most = i, shared
		}
	}
	return best
}

// excerpt shows the marked lines, whose indexes rise, among their neighbours.
func excerpt(lines []string, marked []int) string {
	var shown []string
	next := 0
	for _, i := range marked {
		from, to := max(i-around, next), min(i+around+1, len(lines))
		shown, next = append(shown, numbered(lines, from, to, marked)...), to
	}
	return below(shown)
}

func numbered(lines []string, from, to int, marked []int) (shown []string) {
	for i := from; i < to; i++ {
		mark := " "
		if slices.Contains(marked, i) {
			mark = ">"
		}
		shown = append(shown, fmt.Sprintf("%s %3d | %s", mark, i+1, lines[i]))
	}
	return shown
}

// below indents lines under a message.
func below(lines []string) string {
	var b strings.Builder
	for _, line := range lines[:min(len(lines), maxShown)] {
		if cut := fmt.Sprintf("%.*s", maxWidth, line); cut != line {
			line = cut + "..."
		}
		b.WriteString("\n  " + line)
	}
	if len(lines) > maxShown {
		fmt.Fprintf(&b, "\n  (and %d more)", len(lines)-maxShown)
	}
	return b.String()
}
