package converge_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

func (*node) KeepOriginals(context.Context, []converge.Original) error { return nil }

// archivist is a node's store that keeps its originals, each as its base name and its content.
type archivist struct {
	*node
	kept []string
	err  error
}

func newArchivist(t *testing.T) *archivist {
	t.Helper()
	a := &archivist{node: newNode(t)}
	a.job.Store = a
	return a
}

func (a *archivist) KeepOriginals(_ context.Context, originals []converge.Original) error {
	for _, o := range originals {
		content, err := a.job.Key.Open(o.Sealed)
		if now, _ := os.ReadFile(o.Info.GetPath()); err != nil || string(now) != string(content) {
			a.t.Errorf("%s was kept as %q (%v), and holds %q", o.Info.GetPath(), content, err, now)
		}
		a.kept = append(a.kept, filepath.Base(o.Info.GetPath())+" "+string(content[:min(len(content), 20)]))
	}
	return a.err
}

// takesOver checks that a plan and then an apply mark those files, and that the apply keeps those contents.
func (a *archivist) takesOver(marks string, kept ...string) {
	a.t.Helper()
	a.kept = nil
	for _, r := range []report{a.plan(), a.apply()} {
		var got []string
		for _, result := range r.GetResources() {
			for _, t := range result.GetTakeovers() {
				mark := filepath.Base(t.GetPath()) + ":" + enumword.Of(t.GetKeeping()) + ":" + enumword.Of(t.GetReason())
				got = append(got, strings.TrimSuffix(mark, ":"))
			}
		}
		if strings.Join(got, " ") != marks || r.GetFailure() != nil {
			a.t.Errorf("marked %v with the failure {%v}, want [%s]", got, r.GetFailure(), marks)
		}
	}
	if d := cmp.Diff(kept, a.kept); d != "" {
		a.t.Error(d)
	}
}

func TestTheOriginalIsKeptBeforeTheFirstChangeOnly(t *testing.T) {
	a := newArchivist(t)
	for _, name := range []string{"replaced", "edited", "removed", "linked", "d/purged", "matched"} {
		a.write(name, "old\n")
	}
	declare := func(content string) {
		a.reset()
		a.file("replaced", content)
		a.file("new", content)
		a.line("edited", "a "+content)
		a.line("edited", "b "+content)
		a.line("made", "c "+content)
		a.line("made", "d "+content)
		a.add("file", a.path("removed"), &kind.File{Path: a.path("removed"), State: kind.Absent})
		a.add("symlink", "linked", &kind.Symlink{Path: a.path("linked"), Target: "new"})
		a.add("directory", "d", &kind.Directory{Path: a.path("d"), Purge: true})
	}
	declare("1")
	a.file("matched", "old\n")
	a.takesOver("replaced:kept edited:kept removed:kept linked:kept purged:kept", "replaced old\n", "edited old\n", "removed old\n", "linked old\n", "purged old\n")

	a.write("new", "drift")
	declare("2")
	a.file("matched", "2")
	a.takesOver("matched:kept", "matched old\n")

	// What Suil wrote is no loss, unless someone has edited it.
	a.reset()
	a.write("new", "by hand")
	for _, name := range []string{"replaced", "new"} {
		a.add("file", a.path(name), &kind.File{Path: a.path(name), State: kind.Absent})
	}
	a.takesOver("new:kept", "new by hand")
}

func TestAFileThatSuilOnlyMadeOrGaveUpIsNotItsOwn(t *testing.T) {
	a := newArchivist(t)
	a.add("file", a.path("filled"), &kind.File{Path: a.path("filled")})
	a.file("left", "x")
	a.apply()
	a.catalog.Resources = a.catalog.Resources[:1]
	a.apply()
	a.write("filled", "by a program")
	a.write("left", "by hand")
	a.reset()
	a.file("filled", "x")
	a.file("left", "x")
	a.takesOver("filled:kept left:kept", "filled by a program", "left by hand")
}

func TestAnEditThatWasSkippedTakesNothingOver(t *testing.T) {
	a := newArchivist(t)
	a.write("f", "old\n")
	a.module(catalog.Module{Name: "failing"})
	a.command("never", "false")
	a.line("f", "skipped")
	a.module(catalog.Module{Name: "other"})
	a.command("made", "touch made")
	a.line("f", "added")
	a.apply().want("failed skipped changed changed")
	if d := cmp.Diff([]string{"f old\n"}, a.kept); d != "" {
		t.Error(d)
	}
}

// grow makes a file of that size, which takes no space.
func (n *node) grow(name string, size int64) {
	n.t.Helper()
	n.write(name, "")
	if err := os.Truncate(n.path(name), size); err != nil {
		n.t.Fatal(err)
	}
}

const tooLarge = 16<<20 + 1

func TestAFileThatIsTooLargeToKeepIsLeftAlone(t *testing.T) {
	a := newArchivist(t)
	a.grow("large", tooLarge)
	a.write("other", "old")
	a.module(catalog.Module{Name: "m"})
	a.file("before", "x")
	large := a.file("large", "x")
	a.file("after", "x")
	a.module(catalog.Module{Name: "other"})
	a.file("other", "x")
	a.approve().want("would_change failed would_change would_change").fails("apply", "allow_loss")
	a.apply().want("changed failed skipped changed").fails("apply", "large would be lost")
	if size := len(a.read("large")); size != tooLarge {
		t.Errorf("the file has %d bytes", size)
	}

	a.job.Approved, large.Desired.(*kind.File).AllowLoss = nil, true
	a.takesOver("large:too_large")
}

func TestAFileThatGrewFromASeedIsNotSuilsToLose(t *testing.T) {
	a := newArchivist(t)
	seed := a.file("data", "seed").Desired.(*kind.File)
	seed.Replace = new(false)
	a.apply().want("changed")
	a.grow("data", tooLarge)
	seed.Replace = nil
	for range 2 {
		a.apply().want("failed").fails("apply", "data would be lost")
	}
}

func TestAPurgeLosesNothingButWhatIsDeclaredAbsentGoes(t *testing.T) {
	a := newArchivist(t)
	for _, name := range []string{"1", "2", "3", "4", "5"} {
		a.grow("d/"+name, 13<<20)
	}
	a.add("directory", "d", &kind.Directory{Path: a.path("d"), Purge: true})
	a.apply().want("failed").fails("apply", "d/1 would be lost")

	a.reset()
	a.grow("large", tooLarge)
	a.add("file", "large", &kind.File{Path: a.path("large"), State: kind.Absent})
	a.takesOver("large:too_large")
}

func TestACommandMayMoveALargeFileOutOfTheWay(t *testing.T) {
	a := newArchivist(t)
	a.grow("large", tooLarge)
	a.command("saved", "mv large saved")
	a.file("large", "x")
	if plan := a.plan().want("would_change would_change"); !plan.GetResources()[1].GetFailsForNow() {
		t.Error("the plan does not say that the file fails for now")
	}
	a.apply().want("changed changed")
}

func TestAnEditThatNoDiffShowsIsKept(t *testing.T) {
	a := newArchivist(t)
	for _, name := range []string{"text", "binary", "large"} {
		a.file(name, "x")
	}
	a.apply()
	a.write("text", "by hand")
	a.write("binary", "by\x00hand")
	a.grow("large", tooLarge)
	a.takesOver("binary:kept:edited large:too_large:edited", "binary by\x00hand")
}

func TestWhatABoundApplyOverwritesUnseenIsKept(t *testing.T) {
	a := newArchivist(t)
	a.file("f", "ours")
	a.apply()
	a.reset()
	a.command("ran", "touch ran; printf meanwhile >f")
	a.file("f", "ours")
	a.approve()
	takeovers := a.apply().want("changed changed").GetResources()[1].GetTakeovers()
	if len(takeovers) != 1 || enumword.Of(takeovers[0].GetReason()) != "unseen" || !cmp.Equal(a.kept, []string{"f meanwhile"}) {
		t.Errorf("marked %v, and kept %q", takeovers, a.kept)
	}
}

func TestNothingIsOverwrittenIfItsOriginalCannotBeStored(t *testing.T) {
	a := newArchivist(t)
	a.write("f", "old")
	a.file("f", "new")
	a.err = errors.New("the disk is full")
	a.apply().want("skipped").fails("apply", "the disk is full")
	a.wantFile("f", "old")
}
