package converge_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/keyfile"
	"suil.dev/suil/server/internal/resource/kind"
)

// lists checks the leftovers, each given as its base name and then "prunable", or a part of its reason.
func (r report) lists(want ...string) report {
	r.t.Helper()
	ok := len(r.GetLeftovers()) == len(want) && len(r.GetUnmanaged()) == len(want)
	for i := 0; ok && i < len(want); i++ {
		name, why, _ := strings.Cut(want[i], ": ")
		l := r.GetLeftovers()[i]
		ok = filepath.Base(l.GetId().GetName()) == name && l.GetPrunable() == (why == "prunable") && (l.GetPrunable() || strings.Contains(l.GetReason(), why))
	}
	if !ok {
		r.t.Fatalf("the leftovers are %v, want %q", r.GetLeftovers(), want)
	}
	return r
}

func (n *node) directory(name string) {
	n.add("directory", n.path(name), &kind.Directory{Path: n.path(name)})
}

// emptied empties the catalogue, and has the next runs prune.
func (n *node) emptied() {
	n.reset()
	n.job.Removals = converge.Prune
}

// tree returns all that the node's folder holds.
func (n *node) tree() map[string]string {
	n.t.Helper()
	tree := make(map[string]string)
	err := fs.WalkDir(os.DirFS(n.dir), ".", func(name string, e fs.DirEntry, err error) error {
		if tree[name] = e.Type().String(); e.Type().IsRegular() {
			tree[name] = n.read(name)
		}
		return err
	})
	if err != nil {
		n.t.Fatal(err)
	}
	return tree
}

func TestWhatLeavesIsListedByEveryRunUntilItIsPruned(t *testing.T) {
	n := newNode(t)
	n.directory("app")
	n.file("app/conf/a", "x")
	n.file("app/conf/b", "x")
	n.add("symlink", n.path("link"), &kind.Symlink{Path: n.path("link"), Target: "app"})
	n.line("notes", "one")
	n.add("block", "two", &kind.Block{Name: "two", Content: new("2"), Edit: kind.Edit{Path: n.path("notes")}})
	n.apply().want("changed changed changed changed changed changed")

	n.reset()
	for _, r := range []report{n.plan(), n.apply(), n.plan()} {
		r.sent(0).lists("two: prunable", "one: prunable", "link: prunable", "b: prunable", "a: prunable", "app: prunable")
	}
	n.emptied()
	n.job.Approved = n.plan().want(strings.Repeat("would_change ", 5) + "would_change").lists().Report
	n.apply().want("changed changed changed changed changed changed").lists()
	if tree := n.tree(); len(tree) != 1 || len(n.memory.Resources) > 0 {
		t.Errorf("the node still has %v, and its memory %v", tree, n.memory.Resources)
	}
}

func TestOnlyWhatSuilCreatedAndNobodyEditedIsPruned(t *testing.T) {
	n := newNode(t)
	n.write("replaced", "old")
	n.write("matched", "x")
	n.write("restored", "x")
	n.write("settings", "a = 1\nfound\n")
	for _, name := range []string{"replaced", "matched", "restored", "edited", "deleted"} {
		n.file(name, "x")
	}
	n.file("kept", "x").Keep = true
	n.directory("shared")
	n.add("line", "a", &kind.Line{Line: "a = 2", Match: "^a", Edit: kind.Edit{Path: n.path("settings")}})
	n.line("settings", "found")
	n.apply()
	if err := os.Remove(n.path("restored")); err != nil {
		t.Fatal(err)
	}
	n.apply().sent(1)
	n.write("edited", "mine")
	n.write("shared/theirs", "x")
	if err := os.Remove(n.path("deleted")); err != nil {
		t.Fatal(err)
	}

	before := n.tree()
	n.emptied()
	for _, r := range []report{n.plan(), n.apply(), n.plan()} {
		r.sent(0).lists("found: there before", "a: took the place", "shared: holds theirs", "kept: keep = True", "edited: edited since",
			"restored: there before", "matched: there before", "replaced: there before")
	}
	if d := cmp.Diff(before, n.tree()); d != "" {
		t.Error(d)
	}
}

func TestWhatAnotherResourceNowManagesHasNotLeft(t *testing.T) {
	n := newNode(t)
	n.module(catalog.Module{Name: "old"})
	n.file("moved", "x")
	n.file("real/renamed", "x")
	n.line("notes", "same")
	n.apply()
	if err := os.Symlink("real", n.path("alias")); err != nil {
		t.Fatal(err)
	}

	n.emptied()
	n.module(catalog.Module{Name: "new"})
	n.file("moved", "x")
	n.file("alias/renamed", "x")
	n.add("line", "other name", &kind.Line{Line: "same", Edit: kind.Edit{Path: n.path("notes")}})
	n.apply().sent(0).lists()

	// They are still Suil's own.
	n.emptied()
	n.apply().want("changed changed changed").lists()
	if tree := n.tree(); len(tree) != 2 {
		t.Errorf("the node still has %v", tree)
	}
}

func TestTheOldTextOfAnEditThatChangedHasLeft(t *testing.T) {
	n := newNode(t)
	declare := func(text, file string) {
		n.reset()
		n.add("line", "plain", &kind.Line{Name: "plain", Line: "plain " + text, Edit: kind.Edit{Path: n.path("f")}})
		n.add("line", "matching", &kind.Line{Name: "matching", Line: "a = " + text, Match: "^a =", Edit: kind.Edit{Path: n.path("f")}})
		n.add("block", "moved", &kind.Block{Name: "moved", Content: &text, Edit: kind.Edit{Path: n.path(file)}})
	}
	declare("1", "old")
	n.apply()
	declare("2", "new")
	if left := n.apply().GetLeftovers(); len(left) != 2 || !strings.HasPrefix(left[1].GetId().GetName(), "plain (earlier") {
		t.Errorf("the leftovers are %v", left)
	}
	n.job.Removals = converge.Prune
	n.apply().want("unchanged unchanged unchanged changed changed").lists()
	n.wantFile("f", "a = 2\nplain 2\n")
	n.wantFile("old", absent)

	n.emptied()
	n.apply().lists()
	if tree := n.tree(); len(tree) != 1 {
		t.Errorf("the node still has %v", tree)
	}
}

func TestAPlanFailsAPathBelowAFile(t *testing.T) {
	n := newNode(t)
	n.write("plain", "x")
	n.file("plain/sub/f", "x")
	n.plan().want("failed").fails("apply", "plain is a file, not a directory")

	n.reset()
	n.write("real/other", "x")
	n.add("symlink", "plain", &kind.Symlink{Path: n.path("plain"), Target: "real"})
	n.file("plain/sub/f", "x")
	n.plan().want("would_change would_change")
	n.apply().want("changed changed")
}

func TestWhatAPurgeRemovesIsNeitherListedNorPrunedTwice(t *testing.T) {
	n := newNode(t)
	n.file("d/purged", "x")
	n.apply()
	n.emptied()
	n.add("directory", "d", &kind.Directory{Path: n.path("d"), Purge: true})
	n.plan().want("would_change").lists()
	n.apply().want("changed").lists()
	if len(n.memory.Resources) != 1 {
		t.Errorf("the memory has %v", n.memory.Resources)
	}
}

func TestAPartialOrRestoringRunNeverPrunes(t *testing.T) {
	n := newNode(t)
	n.module(catalog.Module{Name: "m"})
	n.file("f", "x")
	n.apply()

	n.emptied()
	n.module(catalog.Module{Name: "m"})
	n.catalog.Partial = true
	n.apply().sent(0).lists("f: prunable")
	n.catalog.Partial, n.job.Removals = false, converge.Overlook
	n.apply().sent(0).lists()
	n.job.Removals = converge.Prune
	n.apply().sent(1)
}

func TestNothingIsPrunedAfterAFailure(t *testing.T) {
	n := newNode(t)
	n.file("old", "x")
	n.apply()
	n.emptied()
	n.command("new", "false")
	n.apply().want("failed skipped").lists("old: prunable")
	n.wantFile("old", "x")
}

func TestAPlanBindsWhatIsPruned(t *testing.T) {
	n := newNode(t)
	n.file("a", "x")
	n.file("b", "x")
	n.apply()
	n.emptied()
	n.write("a", "edited")
	n.job.Approved = n.plan().want("would_change").Report
	n.write("a", "x")
	n.apply().fails("apply", "the approved plan did not show")
	n.wantFile("b", "x")

	n.write("a", "edited")
	n.write("b", "edited since the plan")
	n.apply().sent(0).lists("b: edited", "a: edited")
}

func TestPruningAFileRefreshesWhatItNotified(t *testing.T) {
	n := newNode(t)
	const script = "test ! -e broken && ls conf >seen"
	n.directory("conf")
	n.handler(script, n.file("conf/a", "x"), n.file("conf/b", "x"))
	n.apply()

	n.emptied()
	n.directory("conf")
	n.handler(script, n.file("conf/a", "x"))
	n.plan().want("unchanged unchanged unchanged would_change would_change")
	n.write("broken", "")
	n.apply().want("unchanged unchanged unchanged changed failed")
	if err := os.Remove(n.path("broken")); err != nil {
		t.Fatal(err)
	}
	n.apply().want("unchanged unchanged changed") // The refresh was owed.
	n.wantFile("seen", "a\n")
}

func TestWhatIsAboutToBeCreatedIsStoredFirst(t *testing.T) {
	n := newNode(t)
	n.file("f", "x")
	var atStart converge.Memory
	n.onEvent = func(e *suilv1.Event) {
		if e.GetResourceStarted() != nil {
			atStart = n.memory
		}
	}
	n.apply()
	n.emptied()
	n.memory, n.onEvent = atStart, nil
	n.apply().want("changed")
}

// Whatever a site declares over several applies, pruning it all leaves what was there before, and no more.
func TestPruningEverythingLeavesWhatWasThereBefore(t *testing.T) {
	n, random := newNode(t), rand.New(rand.NewPCG(1, 2))
	some := func(items ...string) []string {
		random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		return items[:random.IntN(len(items)+1)]
	}
	for range 12 {
		n.dir, n.memory, n.job.Removals, n.job.Approved = t.TempDir(), converge.Memory{}, converge.Revoke, nil
		n.write("theirs/text", "first\n")
		before := n.tree()
		for round := range 1 + random.IntN(3) {
			n.reset()
			for _, dir := range slices.Sorted(slices.Values(some("x", "x/y"))) {
				n.directory(dir)
			}
			for _, name := range some("a", "theirs/a", "x/a", "x/b", "x/y/a") {
				n.file(name, fmt.Sprint(round))
			}
			for _, line := range some("theirs/text 1", "theirs/text 2", "x/text 3", "x/text 4") {
				n.line(strings.Fields(line)[0], line)
			}
			if failure := n.apply().GetFailure(); failure != nil {
				t.Fatal(failure)
			}
		}
		n.emptied()
		n.job.Approved = n.plan().lists().Report
		applied := n.apply().lists()
		if d := cmp.Diff(before, n.tree()); d != "" || applied.GetFailure() != nil {
			t.Fatalf("%v\n%s", applied.Report, d)
		}
	}
}

func TestAPathThatIsStillNamedIsNotPruned(t *testing.T) {
	n := newNode(t)
	n.write("conf", "cert = stock\n")
	n.write("older", "")
	n.file("chain", "x")
	n.file("cert", "see "+n.path("chain"))
	n.file("cer", "x")
	n.file("included", "x")
	n.file("declared", "x")
	n.file("target", "x")
	n.file("ring", n.path("ring2"))
	n.file("ring2", n.path("ring"))
	n.file("older", "include "+n.path("included")+";")
	n.add("setting", "tls", &kind.Setting{
		Name: "tls", Format: "keyvalue", Key: kind.KeyPath{"cert"}, Value: &kind.Datum{Kind: keyfile.String, Text: n.path("cert")}, Edit: kind.Edit{Path: n.path("conf")},
	})
	n.apply()

	n.emptied()
	n.file("unit", "EnvironmentFile=-"+n.path("declared"))
	n.add("symlink", "link", &kind.Symlink{Path: n.path("link"), Target: "target"})
	stays := []string{
		"tls: another value", "older: there before", "target: symlink[link] names it", "declared: unit] names it",
		"included: older] names it", "cert: setting[tls] names it", "chain: cert] names it",
	}
	n.job.Approved = n.plan().lists(stays...).Report
	n.apply().want("changed changed changed changed changed").lists(stays...)
	for name, want := range map[string]string{"chain": "x", "included": "x", "declared": "x", "target": "x", "cer": absent, "ring": absent, "ring2": absent} {
		n.wantFile(name, want)
	}

	n.write("conf", "cert = stock\n")
	n.job.Approved = nil
	n.apply()
	n.wantFile("cert", absent)
	n.wantFile("chain", absent)
}

func TestAPathIsNamedHoweverItIsSetInItsText(t *testing.T) {
	n := newNode(t)
	names := []string{"option", "stop", "doubled", "json", "escape", "longer", "relative"}
	for _, name := range names {
		n.file(name, "x")
	}
	n.apply()

	n.emptied()
	n.file("conf", strings.Join([]string{
		"-I" + n.path("option"), "See " + n.path("stop") + ".", n.dir + "//doubled", strings.ReplaceAll(n.path("json"), "/", `\/`), `x\n` + n.path("escape"),
		n.path("longer") + ".old", "up" + n.path("relative"),
	}, "\n"))
	n.apply()
	for i, name := range names {
		if gone := n.read(name) == absent; gone != (i >= 5) {
			t.Errorf("%s has gone: %t", name, gone)
		}
	}
}

func TestATreeThatIsStillNeededLosesItsKeysInAPrune(t *testing.T) {
	n := newNode(t)
	n.www(map[string]string{".ssh/authorized_keys": "key", "a": "x"})
	n.apply()
	n.emptied()
	n.file("www/own", "x")
	n.apply()
	n.wantFile("www/a", "x")
	n.wantFile("www/.ssh/authorized_keys", absent)
}

func TestAPruneListsEachMemberOfATreeWhoseFolderStays(t *testing.T) {
	n := newNode(t)
	n.write("www/index", "older")
	n.www(map[string]string{".htaccess": "x", "a": "x", "index": "x"})
	n.apply()
	n.reset()
	n.apply()

	n.emptied()
	for _, r := range []report{n.plan(), n.apply()} {
		var got []string
		for _, c := range r.GetResources()[0].GetChanges() {
			got = append(got, c.GetAttribute()+" "+filepath.Base(c.GetBefore()))
		}
		if want := []string{"entry a", "entry .htaccess"}; !slices.Equal(got, want) {
			t.Errorf("the changes are %q, want %q", got, want)
		}
	}
}

func TestARepairThatIsDeclaredUntilItIsMadeIsNotListed(t *testing.T) {
	n := newNode(t)
	n.write("hosts", "stale\n")
	n.collecting("hosts", func(found catalog.Answer) {
		if found.Text == "stale\n" {
			n.add("line", "repair", &kind.Line{Name: "repair", Line: "fresh", Match: "^stale$", Edit: kind.Edit{Path: n.path("hosts")}})
			n.file("made", "x")
		}
	})
	n.apply().want("changed changed")
	n.apply().lists("made: prunable")
}

func TestWhatAnUndoneModuleOnlyFoundIsNotListed(t *testing.T) {
	n := newNode(t)
	n.write("found", "x")
	n.file("found", "x")
	n.file("made", "x")
	withDaemon(n, "deny", func() {})
	n.apply().want("unchanged changed reverted reverted")
	n.reset()
	n.apply().lists("made: prunable")
}
