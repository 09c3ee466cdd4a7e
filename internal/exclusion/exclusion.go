// Package exclusion matches paths against the patterns of an `exclude` attribute.
// The server and the executor must agree on them.
package exclusion

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// List is patterns in the style of .gitignore, without negation.
type List []pattern

type pattern struct {
	// parts are globs for one name each, or anyDepth.
	parts           []string
	onlyDirectories bool
}

const anyDepth = "**"

// Check returns an error if a pattern is malformed, or could never match.
func Check(text string) error {
	if strings.HasPrefix(text, "!") {
		return errors.New(`starts with "!", but a pattern cannot be negated`)
	}
	for _, part := range parse(text).parts {
		if part == "" || part == "." || part == ".." {
			return errors.New(`has an empty part, "." or ".."`)
		}
		if _, err := path.Match(part, ""); err != nil {
			return errors.New("is not a glob")
		}
	}
	return nil
}

// New returns the list of some patterns. One that fails [Check] matches nothing.
func New(patterns []string) List {
	list := make(List, len(patterns))
	for i, text := range patterns {
		list[i] = parse(text)
	}
	return list
}

func parse(text string) pattern {
	text, onlyDirectories := strings.CutSuffix(text, "/")
	if !strings.Contains(text, "/") {
		text = anyDepth + "/" + text
	}
	return pattern{strings.Split(strings.TrimPrefix(text, "/"), "/"), onlyDirectories}
}

// Excludes reports whether a pattern matches a relative path, or a directory above it.
func (l List) Excludes(name string, isDirectory bool) bool {
	if len(l) == 0 || name == "" {
		return false
	}
	names := strings.Split(name, "/")
	return slices.ContainsFunc(l, func(p pattern) bool {
		if p.onlyDirectories && !isDirectory {
			return p.starts(names[:len(names)-1])
		}
		return p.starts(names)
	})
}

// starts reports whether the pattern matches the first of some names, however many. It backtracks
// only to the latest anyDepth, so the time is bounded by the product of the two lengths.
func (p pattern) starts(names []string) bool {
	part, retryPart, retryName := 0, -1, 0
	for name := 0; part < len(p.parts) && name < len(names); {
		// A last anyDepth stands for all that a directory holds, and not for the directory.
		if p.parts[part] == anyDepth && part < len(p.parts)-1 {
			part++
			retryPart, retryName = part, name
		} else if matches, _ := path.Match(p.parts[part], names[name]); matches {
			part, name = part+1, name+1
		} else if retryPart >= 0 {
			retryName++
			part, name = retryPart, retryName
		} else {
			return false
		}
	}
	return part == len(p.parts)
}
