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
				got = append(got, filepath.Base(t.GetPath())+":"+enumword.Of(t.GetKeeping()))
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

func TestAFilePastTheLimitIsMarkedAsNotKept(t *testing.T) {
	a := newArchivist(t)
	a.write("large", "")
	if err := os.Truncate(a.path("large"), 16<<20+1); err != nil {
		t.Fatal(err)
	}
	a.write("not shown", strings.Repeat("x", 1<<20))
	a.file("large", "x")
	a.file("not shown", "x")
	a.takesOver("large:too_large not shown:kept", "not shown "+strings.Repeat("x", 20))
}

func TestNothingIsOverwrittenIfItsOriginalCannotBeStored(t *testing.T) {
	a := newArchivist(t)
	a.write("f", "old")
	a.file("f", "new")
	a.err = errors.New("the disk is full")
	a.apply().want("skipped").fails("apply", "the disk is full")
	a.wantFile("f", "old")
}
