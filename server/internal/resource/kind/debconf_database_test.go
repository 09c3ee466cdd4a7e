package kind

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEachQuestionIsReadFromItsOwnParagraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.StringMatching(`[a :\n]*`), rapid.Just("\nName: a/a\nValue: forged\n"))
		values := rapid.MapOf(rapid.StringMatching(`a/a{1,3}`), value).Draw(t, "values")
		var text strings.Builder
		for question, value := range values {
			fmt.Fprintf(&text, "Name: %s\nValue: %s\nFlags: seen\nVariables:\n Value = other\n\n", question, strings.ReplaceAll(value, "\n", `\n`))
		}
		for _, question := range []string{"a/a", "a/aa", "a/aaa"} {
			value, known := values[question]
			if got, want := findDebconfEntry(text.String(), question), (debconfEntry{known: known, answered: known, seen: known, value: value}); got != want {
				t.Fatalf("%s is %+v, want %+v", question, got, want)
			}
		}
	})
}

func TestAnAnswerComesBeforeThePackageThatAsks(t *testing.T) {
	all := []Declared{
		{ID{"package", "app"}, &Package{Name: "app"}},
		{ID{"debconf", "app/name"}, &Debconf{Question: "app/name"}},
		{ID{"debconf", "shared/on"}, &Debconf{Question: "shared/on", Package: "app"}},
		{ID{"debconf", "other/name"}, &Debconf{Question: "other/name"}},
	}
	if got, want := Implied(all), []Edge{{1, 0}, {2, 0}}; !slices.Equal(got, want) {
		t.Errorf("edges = %v, want %v", got, want)
	}
}
