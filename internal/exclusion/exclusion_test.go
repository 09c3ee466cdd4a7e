package exclusion

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPatternsReadAsInGitignore(t *testing.T) {
	// A name that ends in a slash is a directory's.
	for pattern, names := range map[string]struct{ excluded, kept string }{
		"*.log":      {"a.log x/y/a.log a.log/f", "a.logs log"},
		"/top":       {"top top/f", "x/top"},
		"a/*.conf":   {"a/b.conf", "x/a/b.conf a/b/c.conf"},
		"cache/":     {"cache/ x/cache/f", "cache x/cache"},
		"a/**/*.pdf": {"a/f.pdf a/b/c/f.pdf", "b/f.pdf"},
		"a/**":       {"a/f a/b/c", "a/"},
	} {
		for want, list := range map[bool]string{true: names.excluded, false: names.kept} {
			for name := range strings.FieldsSeq(list) {
				if got := New([]string{pattern}).Excludes(strings.CutSuffix(name, "/")); got != want {
					t.Errorf("%s excludes %s: %v", pattern, name, got)
				}
			}
		}
	}
}

func TestAPatternThatCannotMatchIsRefused(t *testing.T) {
	for _, pattern := range []string{"", "/", "./a", "a//b", "../a", "[a", "!a"} {
		if Check(pattern) == nil {
			t.Errorf("%q is accepted", pattern)
		}
	}
}

func TestMatchingAgreesWithARegularExpression(t *testing.T) {
	meaning := map[string]string{"a": "a/", "b": "b/", "*": "[^/]+/", "a*": "a[^/]*/", "**": "([^/]+/)*"}
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "*", "a*", "**"}), 1, 5).Draw(t, "parts")
		name := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "ab"}), 1, 6).Draw(t, "name"), "/")
		expression := "^"
		for _, part := range parts {
			expression += meaning[part]
		}
		if parts[len(parts)-1] == "**" {
			expression += meaning["*"]
		}
		want := regexp.MustCompile(expression).MatchString(name + "/")
		if got := New([]string{"/" + strings.Join(parts, "/")}).Excludes(name, false); got != want {
			t.Fatalf("excluded: %v", got)
		}
	})
}
