// Package linux holds the rules of Linux tools that both the server and the executor
// need: the order of package versions, and the names of kernel settings.
package linux

import (
	"cmp"
	"strings"
)

// A VersionScheme is one package manager's way of ordering versions.
type VersionScheme int

// The schemes.
const (
	Deb VersionScheme = iota
	RPM
)

// Compare orders a version that a node has against one that a site wants. What
// want leaves out matches anything: the epoch and, as dnf allows, rpm's release.
func (s VersionScheme) Compare(have, want string) int {
	h, w := split(have), split(want)
	if w.epoch == "" {
		h.epoch = ""
	}
	compare := compareDeb
	if s == RPM {
		compare = compareRPM
		if w.release == "" {
			h.release = ""
		}
	}
	return cmp.Or(compareNumbers(h.epoch, w.epoch), compare(h.upstream, w.upstream), compare(h.release, w.release))
}

// A version is [epoch:]upstream[-release].
type version struct{ epoch, upstream, release string }

func split(text string) version {
	v := version{upstream: text}
	if epoch, rest, ok := strings.Cut(text, ":"); ok {
		v.epoch, v.upstream = epoch, rest
	}
	if i := strings.LastIndexByte(v.upstream, '-'); i >= 0 {
		v.upstream, v.release = v.upstream[:i], v.upstream[i+1:]
	}
	return v
}

// compareDeb follows deb-version(7): runs of non-digits and of digits take turns.
func compareDeb(a, b string) int {
	for a != "" || b != "" {
		for debWeight(a) != 0 || debWeight(b) != 0 {
			if order := cmp.Compare(debWeight(a), debWeight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var x, y string
		x, a = cutRun(a, isDigit)
		y, b = cutRun(b, isDigit)
		if order := compareNumbers(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// debWeight ranks the start of s: a tilde, then the end of a run, then letters, then the rest.
func debWeight(s string) int {
	switch {
	case s == "" || isDigit(rune(s[0])):
		return 0
	case s[0] == '~':
		return -1
	case isLetter(rune(s[0])):
		return int(s[0])
	}
	return int(s[0]) + 256
}

// compareRPM compares runs of letters or of digits, and ignores what separates them.
func compareRPM(a, b string) int {
	separator := func(r rune) bool { return !isDigit(r) && !isLetter(r) && r != '~' && r != '^' }
	for {
		a, b = strings.TrimLeftFunc(a, separator), strings.TrimLeftFunc(b, separator)
		if order := cmp.Compare(rpmWeight(a), rpmWeight(b)); order != 0 || a == "" {
			return order
		}
		class, compare := isLetter, strings.Compare
		switch {
		case a[0] == '~' || a[0] == '^':
			a, b = a[1:], b[1:]
			continue
		case isDigit(rune(a[0])):
			class, compare = isDigit, compareNumbers
		}
		var x, y string
		x, a = cutRun(a, class)
		y, b = cutRun(b, class)
		if order := compare(x, y); order != 0 {
			return order
		}
	}
}

// rpmWeight ranks the start of s: a tilde, then the end, a caret, letters, digits.
func rpmWeight(s string) int {
	switch {
	case s == "":
		return 0
	case s[0] == '~':
		return -1
	case s[0] == '^':
		return 1
	case isLetter(rune(s[0])):
		return 2
	}
	return 3
}

// compareNumbers compares digits of any length. No digits are zero.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func cutRun(s string, class func(rune) bool) (run, rest string) {
	rest = strings.TrimLeftFunc(s, class)
	return s[:len(s)-len(rest)], rest
}

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
