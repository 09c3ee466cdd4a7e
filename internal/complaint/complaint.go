// Package complaint tells which of a validator's complaints a change is to blame for.
package complaint

import (
	"slices"
	"strings"
)

// Caused returns the lines that a validator printed after a change to some paths, and not before it.
// One error often hides the next. So if the change mended any, only the lines that name its paths count.
func Caused(before, after string, paths []string) string {
	known := make(map[string]bool)
	for line := range strings.Lines(before) {
		known[line] = false
	}
	var fresh []string
	for line := range strings.Lines(after) {
		if _, ok := known[line]; ok {
			known[line] = true
		} else {
			fresh = append(fresh, line)
		}
	}
	mended := false
	for _, remains := range known {
		mended = mended || !remains
	}
	var caused strings.Builder
	for _, line := range fresh {
		if !mended || slices.ContainsFunc(paths, func(path string) bool { return names(line, path) }) {
			caused.WriteString(line)
		}
	}
	return caused.String()
}

func names(line, path string) bool {
	_, rest, found := strings.Cut(line, path)
	return found && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n:,;)'\""))
}
