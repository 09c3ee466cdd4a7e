package kind

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAnInsertedLineIsAllThatIsNew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := &Line{Line: "new", Edit: Edit{Path: "/f"}}
		anchor := rapid.SampledFrom([]*string{&l.InsertAfter, &l.InsertBefore}).Draw(t, "side")
		*anchor = rapid.SampledFrom([]string{"^port", "22$", "^$", startOfFile, endOfFile}).Draw(t, "anchor")
		if err := l.Validate(); err != nil {
			t.Fatal(err)
		}
		before := untidyText(t) + "\n"
		after := mustEdit(t, l.edit, before)
		rest := slices.DeleteFunc(splitLines(after), l.is).String()
		if after == before || rest != before || mustEdit(t, l.edit, after) != after {
			t.Fatalf("%q became %q", before, after)
		}
	})
}

func TestGroupsSettleAtOnceOrAreRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := &Line{
			Line:     rapid.SampledFrom([]string{`\1`, `#\1`, `\1 80`, `port \1`, `\g<1>22`}).Draw(t, "line"),
			Match:    rapid.SampledFrom([]string{`^#?(port) `, `^#(.*)`, `^(.*)22$`, `(\d+)`, `^( *port.*)$`}).Draw(t, "match"),
			Backrefs: true, Edit: Edit{Path: "/f"},
		}
		if err := l.Validate(); err != nil {
			t.Fatal(err)
		}
		before := splitLines(untidyText(t) + "\n")
		after, err := l.edit(slices.Clone(before))
		if err != nil {
			return
		}
		if again := mustEdit(t, l.edit, after.String()); again != after.String() {
			t.Fatalf("%q became %q, then %q", before, after, again)
		}
		for i, line := range before {
			if after[i] != line && !l.claims(line) {
				t.Fatalf("%q became %q", line, after[i])
			}
		}
	})
}

func TestACommentThatWouldChangeAgainIsRefused(t *testing.T) {
	l := &Line{Line: `#\1`, Match: `^(.*)22$`, Backrefs: true, Edit: Edit{Path: "/f"}}
	if err := l.Validate(); err != nil {
		t.Fatal(err)
	}
	if after, err := l.edit(splitLines("2222\n")); err == nil {
		t.Errorf("it became %q, which the next run would change", after)
	}
}
