package kind

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// untidyText draws a file with mixed endings, Latin-1 bytes and perhaps no last newline.
func untidyText(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{"\n", "\n", "\r\n", "port ", "22", "80", "#", "caf\xe9", " "})
	return strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "text"), "")
}

func mustEdit(t *rapid.T, edit func(lines) (lines, error), text string) string {
	edited, err := edit(splitLines(text))
	if err != nil {
		t.Fatal(err)
	}
	return edited.String()
}

func TestLineEditsAreStableAndTouchNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := &Line{
			Line:  rapid.SampledFrom([]string{"port 80", "other"}).Draw(t, "line"),
			Match: rapid.SampledFrom([]string{"", "^port", "22$", "^#?port 22"}).Draw(t, "match"),
			Edit:  Edit{Path: "/f", State: rapid.SampledFrom([]State{Present, Absent}).Draw(t, "state")},
		}
		if err := l.Validate(); err != nil {
			t.Fatal(err)
		}
		before := untidyText(t)
		after := mustEdit(t, l.edit, before)
		if again := mustEdit(t, l.edit, after); again != after {
			t.Fatalf("%q became %q, then %q", before, after, again)
		}
		if slices.ContainsFunc(splitLines(after), l.is) == l.absent() {
			t.Fatalf("%q became %q", before, after)
		}
		if slices.ContainsFunc(splitLines(after), l.overrules) {
			t.Fatalf("%q became %q, which still has another value", before, after)
		}
		// Only a last line may gain an ending.
		others := func(text string) string { return slices.DeleteFunc(splitLines(text), l.claims).String() }
		if added, ok := strings.CutPrefix(others(after), others(before)); !ok || bare(added) != "" {
			t.Fatalf("%q became %q", before, after)
		}
	})
}

func TestBlocksComeAndGoWithoutTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := untidyText(t) + "\n"
		first, second := &Block{Name: "a", Content: new(untidyText(t))}, &Block{Name: "a", Content: new(untidyText(t))}
		changed := mustEdit(t, second.edit, mustEdit(t, first.edit, before))
		if direct := mustEdit(t, second.edit, before); changed != direct {
			t.Fatalf("changing the block gives %q, adding it %q", changed, direct)
		}
		gone := &Block{Name: "a", Edit: Edit{State: Absent}}
		if after := mustEdit(t, gone.edit, changed); after != before {
			t.Fatalf("%q became %q", before, after)
		}
	})
}
