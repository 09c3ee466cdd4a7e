package site

import (
	"strings"
	"unicode"
)

// IsNodeName reports whether a node can have the name.
func IsNodeName(name string) bool { return validName(name, ":") }

// IsGroupName reports whether a group can have the name.
func IsGroupName(name string) bool { return validName(name, "") }

// IsLabelName reports whether a label can have the name.
func IsLabelName(name string) bool { return validName(name, "/") }

// longestName is the length of the longest DNS name.
const longestName = 253

// validName reports whether a name starts with a letter, a digit or "_", and
// goes on with those, ".", "-" and any of extra.
func validName(name, extra string) bool {
	for i, r := range name {
		word := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_'
		if !word && (i == 0 || !strings.ContainsRune(".-"+extra, r)) {
			return false
		}
	}
	return name != "" && len(name) <= longestName
}
