package helpers

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// versionTest is Ansible's `is version("1.9", ">=")`.
func versionTest(unpack unpacker) (starlark.Value, error) {
	var a, b text
	operator, scheme, strict := "eq", "loose", false
	if err := unpack("value", &a, "version", &b, "operator?", &operator, "strict??", &strict, "version_type??", &scheme); err != nil {
		return nil, err
	}
	if strict {
		scheme = "strict"
	}
	compare := map[string]func(a, b string) (int, error){
		"loose": compareLoosely, "strict": strictVersion.compare, "semver": semanticVersion.compare, "semantic": semanticVersion.compare,
	}[scheme]
	switch {
	case compare == nil:
		return nil, fmt.Errorf("the version_type %.20q is not loose, strict or semver", scheme)
	case a == "" || b == "":
		return nil, errors.New("a version is empty")
	}
	order, err := compare(string(a), string(b))
	holds, known := map[string]bool{
		"==": order == 0, "=": order == 0, "eq": order == 0, "!=": order != 0, "<>": order != 0, "ne": order != 0,
		"<": order < 0, "lt": order < 0, "<=": order <= 0, "le": order <= 0,
		">": order > 0, "gt": order > 0, ">=": order >= 0, "ge": order >= 0,
	}[operator]
	if !known {
		return nil, fmt.Errorf("%.20q is not a comparison, such as >= or lt", operator)
	}
	return starlark.Bool(holds), err
}

var looseComponent = regexp.MustCompile(`\d+|[a-z]+|[^\da-z.]+`)

// compareLoosely compares runs of digits as numbers, and the rest as text.
func compareLoosely(a, b string) (order int, err error) {
	order = slices.CompareFunc(looseComponent.FindAllString(a, -1), looseComponent.FindAllString(b, -1), func(x, y string) int {
		if isDigits(x) != isDigits(y) {
			err = fmt.Errorf("%.40q and %.40q cannot be compared: one has a number where the other has text", a, b)
		}
		return compareComponents(x, y)
	})
	return order, err
}

// compareComponents puts numbers in their order, and before any text.
func compareComponents(x, y string) int {
	switch {
	case isDigits(x) && isDigits(y):
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	case isDigits(x):
		return -1
	case isDigits(y):
		return 1
	}
	return cmp.Compare(x, y)
}

func isDigits(s string) bool { return strings.Trim(s, "0123456789") == "" }

// versionScheme is a form of version with three numbers, and then perhaps a pre-release.
type versionScheme struct {
	name      string
	form      *regexp.Regexp
	component *regexp.Regexp // of the pre-release
}

var (
	strictVersion   = versionScheme{"strict", regexp.MustCompile(`^(\d+)\.(\d+)(?:\.(\d+))?([ab]\d+)?$`), looseComponent}
	semanticVersion = versionScheme{"semantic", regexp.MustCompile(`^(\d+)\.(\d+)\.(\d+)(?:-([\w.-]+))?(?:\+[\w.-]+)?$`), regexp.MustCompile(`[^.]+`)}
)

func (s versionScheme) compare(a, b string) (int, error) {
	x, y := s.form.FindStringSubmatch(a), s.form.FindStringSubmatch(b)
	if x == nil || y == nil {
		return 0, fmt.Errorf("%.40q and %.40q are not both %s versions", a, b, s.name)
	}
	release := slices.CompareFunc(x[1:4], y[1:4], compareComponents)
	if x[4] == "" || y[4] == "" { // A release comes after its pre-releases.
		return cmp.Or(release, cmp.Compare(len(y[4]), len(x[4]))), nil
	}
	return cmp.Or(release, slices.CompareFunc(s.component.FindAllString(x[4], -1), s.component.FindAllString(y[4], -1), compareComponents)), nil
}
