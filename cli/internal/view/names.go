package view

import (
	"fmt"
	"strconv"
	"strings"

	"suil.dev/suil/cli/internal/styled"
)

// Width is the width of the terminal that a view is for. Zero stands for a pipe,
// where a list is one line with every name spelled out, so that grep finds it.
type Width int

const (
	briefRows = 2 // the row limit of a list that may be cut short
	allRows   = 0
	minFold   = 5 // the fewest consecutive names that are written as a range
)

// names lists nodes after a label, on at most rows lines.
func (w Width) names(label styled.Line, style styled.Style, names []string, rows int) []styled.Line {
	if w == 0 {
		return []styled.Line{separated(" ", label, style.Text(strings.Join(names, ", ")))}
	}
	const reserve = len(", and 10000 more")
	var lines []styled.Line
	line, left := label, len(names)
	for i, r := range fold(names) {
		item := style.Text(r.text)
		lastRow := len(lines) == rows-1
		room := int(w) - line.Width() - item.Width() - len(", ,")
		switch {
		case i == 0:
			line = separated(" ", line, item)
		case lastRow && (room < 0 || room < reserve && left > r.count):
			return append(lines, styled.Join(line, styled.Faint.Textf(" and %d more", left)))
		case room < 0:
			lines = append(lines, styled.Join(line, style.Text(",")))
			line = styled.Join(styled.Plain.Text("  "), item)
		default:
			line = styled.Join(line, style.Text(", "), item)
		}
		left -= r.count
	}
	return append(lines, line)
}

// nameRange stands for count names.
type nameRange struct {
	text  string
	count int
}

// fold writes names that count up, such as web01 to web40, as web[01-40].
func fold(names []string) []nameRange {
	var ranges []nameRange
	for len(names) > 0 {
		n := 1
		for n < len(names) && names[n] == successor(names[n-1]) {
			n++
		}
		if n < minFold {
			n = 1
			ranges = append(ranges, nameRange{names[0], 1})
		} else {
			prefix, first, suffix := cutNumber(names[0])
			_, last, _ := cutNumber(names[n-1])
			ranges = append(ranges, nameRange{prefix + "[" + first + "-" + last + "]" + suffix, n})
		}
		names = names[n:]
	}
	return ranges
}

// successor returns name with its number one higher, or nothing if it has none.
func successor(name string) string {
	prefix, digits, suffix := cutNumber(name)
	n, err := strconv.Atoi(digits)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s%0*d%s", prefix, len(digits), n+1, suffix)
}

// cutNumber splits a name around the last number before its first dot.
func cutNumber(name string) (prefix, digits, suffix string) {
	const numerals = "0123456789"
	host, _, _ := strings.Cut(name, ".")
	end := strings.LastIndexAny(host, numerals) + 1
	prefix = strings.TrimRight(name[:end], numerals)
	return prefix, name[len(prefix):end], name[end:]
}
