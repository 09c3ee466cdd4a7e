package kind

import (
	"testing"

	"pgregory.net/rapid"
)

func TestAnFstabEntryReadsBackAndLeavesOtherLinesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.StringMatching(`((#?[ab] /[ab]/? x( y)?| *|junk)\n){0,5}`).Draw(t, "fstab")
		want := fstabEntry{
			source: rapid.StringMatching(`a[ \\04#]{0,5}`).Draw(t, "source"),
			path:   rapid.StringMatching(`/[ab][ \t\\]{0,2}`).Draw(t, "path"),
			fsType: "xfs", options: "defaults", rest: "0 2",
		}
		after := lines(fstab(splitLines(before)).with(want)).String()
		if got := fstab(splitLines(after)).find(want.path); got != want {
			t.Fatalf("%q has %+v, want %+v", after, got, want)
		}
		if again := lines(fstab(splitLines(after)).with(want)).String(); again != after {
			t.Fatalf("%q changed again, to %q", after, again)
		}
		others := func(text string) string { return lines(fstab(splitLines(text)).without(want.path)).String() }
		if others(before) != others(after) {
			t.Fatalf("other lines changed from %q to %q", before, after)
		}
	})
}
