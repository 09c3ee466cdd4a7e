package kind

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func observedText(text string) []*executorv1.Observation {
	found := &executorv1.PathState{Path: "/f", Type: typeFile, HasContent: true, Content: []byte(text), Sha256: hashOf(text)}
	return []*executorv1.Observation{{Kind: &executorv1.Observation_Path{Path: found}}}
}

func drawLine(t *rapid.T) *Line {
	l := &Line{
		Line:  rapid.SampledFrom([]string{"port 80", "port 22", "#", "other"}).Draw(t, "line"),
		Match: rapid.SampledFrom([]string{"", "", "^port", "^port 2+", "(?i)^PORT", "22$", "^$", "^#?port 22", "^caf\uFFFD", "^port|80"}).Draw(t, "match"),
		Edit:  Edit{Path: "/f", State: rapid.SampledFrom([]State{Present, Present, Absent}).Draw(t, "state")},
	}
	if err := l.Validate(); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestEditsByTheIndexMatchEditsOfTheWholeText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scope := NewScope(nil)
		text := rapid.SampledFrom([]string{"", byteOrderMark}).Draw(t, "mark") + untidyText(t)
		var sent []*executorv1.FileContent
		for range 8 {
			l, in := drawLine(t), Input{Scope: scope, Observed: observedText(text)}
			got, gotErr := l.diffByIndex(in)
			want, wantErr := l.diff(in, l.edit)
			if (gotErr == nil) != (wantErr == nil) || got.Changed() != want.Changed() {
				t.Fatalf("on %q: got %v, %v; want %v, %v", text, got, gotErr, want, wantErr)
			}
			if !want.Changed() {
				continue
			}
			content, edited := got.Operations[0].GetChangePath().GetFile(), string(want.Operations[0].GetChangePath().GetFile().GetData())
			if string(content.GetData()) != edited {
				t.Fatalf("%q became %q, want %q", text, content.GetData(), edited)
			}
			if sent = append(sent, content); rapid.Bool().Draw(t, "kept") {
				text = edited
			}
		}
		for _, content := range sent {
			if hashOf(string(content.GetData())) != content.GetSha256() {
				t.Fatalf("%q does not have its hash", content.GetData())
			}
		}
	})
}

func TestTheDiffOfOneLineHasItsPlaceInTheFile(t *testing.T) {
	in := Input{Scope: NewScope(nil), Observed: observedText(strings.ReplaceAll("a b c d e f g h i j ", " ", "\n"))}
	for _, l := range []*Line{{Line: "k"}, {Line: "x", Match: "^a"}, {Line: "x", Match: "^f"}, {Line: "j", Edit: Edit{State: Absent}}} {
		l.Path = "/f"
		if err := l.Validate(); err != nil {
			t.Fatal(err)
		}
		got, _ := l.diffByIndex(in)
		want, _ := l.diff(in, l.edit)
		if got, want := got.Changes[0].GetDiff(), want.Changes[0].GetDiff(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestConflictsAreThoseOfEveryPair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []Declared
		var want []Conflict
		for b := range 5 {
			l := drawLine(t)
			for a, other := range all {
				if !l.shares(other.Resource) {
					want = append(want, Conflict{A: a, B: b})
					break
				}
			}
			all = append(all, Declared{Resource: l})
		}
		got := Conflicts(all)
		for i := range max(len(got), len(want)) {
			if len(got) != len(want) || got[i].A != want[i].A || got[i].B != want[i].B {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	})
}

func BenchmarkLinesOfOneFile(b *testing.B) {
	for _, c := range []struct{ name, before, match string }{
		{"added", "", ""},
		{"added with match", "", "^key%d "},
		{"kept", "key%d = a value of ordinary length\n", "^key%d "},
		{"replaced", "key%d = old\n", "^key%d "},
	} {
		for _, n := range []int{600, 6000} {
			var all []Declared
			var text strings.Builder
			for i := range n {
				numbered := strings.NewReplacer("%d", strconv.Itoa(i)).Replace
				l := &Line{Line: numbered("key%d = a value of ordinary length"), Match: numbered(c.match), Edit: Edit{Path: "/f"}}
				if err := l.Validate(); err != nil {
					b.Fatal(err)
				}
				all = append(all, Declared{Resource: l})
				text.WriteString(numbered(c.before))
			}
			b.Run(c.name+"/"+strconv.Itoa(n), func(b *testing.B) {
				for b.Loop() {
					editAll(b, all, text.String())
				}
			})
		}
	}
}

// editAll plans each edit on the result of the one before.
func editAll(b *testing.B, all []Declared, text string) {
	b.Helper()
	if conflicts := Conflicts(all); conflicts != nil {
		b.Fatal(conflicts[0])
	}
	in := Input{Scope: NewScope(all), Observed: observedText(text)}
	for _, declared := range all {
		d, err := declared.Resource.Diff(in)
		if err != nil {
			b.Fatal(err)
		}
		for _, op := range d.Operations {
			found, written := in.Observed[0].GetPath(), op.GetChangePath().GetFile()
			found.Content, found.Sha256 = written.GetData(), written.GetSha256()
		}
	}
}
