package converge

import (
	"regexp"
	"slices"
	"strings"
)

// lineNumber matches the place in a complaint of sshd or visudo.
var lineNumber = regexp.MustCompile(`\bline \d+|:\d+(:\d+)?:`)

// renumber returns the complaints of before, with the line numbers that they have after a change.
// Each accounts for one complaint at most, so a second of the same kind is still new.
func renumber(before, after string) string {
	left := slices.Collect(strings.Lines(after))
	var moved strings.Builder
	for old := range strings.Lines(before) {
		i := slices.Index(left, old)
		if i < 0 {
			bare := lineNumber.ReplaceAllString(old, "")
			i = slices.IndexFunc(left, func(line string) bool { return lineNumber.ReplaceAllString(line, "") == bare })
		}
		if i >= 0 {
			old = left[i]
			left = slices.Delete(left, i, i+1)
		}
		moved.WriteString(old)
	}
	return moved.String()
}
