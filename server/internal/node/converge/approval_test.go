package converge_test

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

func (n *node) approve() report {
	n.job.Approved = nil
	plan := n.plan()
	n.job.Approved = plan.Report
	return plan
}

func (n *node) remove(name string) {
	n.t.Helper()
	if err := os.RemoveAll(n.path(name)); err != nil {
		n.t.Fatal(err)
	}
}

// hiddenChanges is a node whose plan has a command, and then changes that do not show what they replace.
func hiddenChanges(t *testing.T) *node {
	t.Helper()
	n := newNode(t)
	for _, name := range []string{"secret", "doomed", "purged/stray", "tree/deep/file", "link", "matching"} {
		n.write(name, "old")
	}
	n.command("first", "touch first")
	n.add("file", "secret", &kind.File{Path: n.path("secret"), Content: new("new"), Writing: kind.Writing{Hidden: new(true)}}).Sensitive = []string{"content"}
	n.add("file", "doomed", &kind.File{Path: n.path("doomed"), State: kind.Absent})
	n.add("directory", "purged", &kind.Directory{Path: n.path("purged"), Purge: true})
	n.add("directory", "tree", &kind.Directory{Path: n.path("tree"), Recursive: true, State: kind.Absent})
	n.add("symlink", "link", &kind.Symlink{Path: n.path("link"), Target: "x"})
	n.add("file", "matching", &kind.File{Path: n.path("matching"), Content: new("old")})
	n.file("purged/managed", "x")
	n.approve().want("would_change would_change would_change would_change would_change would_change unchanged would_change")
	return n
}

func TestAPlanBindsWhatItDoesNotShow(t *testing.T) {
	for edited, resource := range map[string]string{
		"secret": "file[secret]", "doomed": "file[doomed]", "purged/stray": "directory[purged]", "purged/new": "directory[purged]",
		"tree/deep/file": "directory[tree]", "link": "symlink[link]", "matching": "file[matching]",
	} {
		t.Run(edited, func(t *testing.T) {
			n := hiddenChanges(t)
			n.write(edited, "own")
			n.apply().fails("apply", resource+" now needs a change")
			n.wantFile(edited, "own")
			n.wantFile("first", absent)
		})
	}
}

func TestSomeoneMayHaveMadeAPlannedChange(t *testing.T) {
	n := hiddenChanges(t)
	n.write("secret", "new")
	n.write("purged/managed", "x")
	n.remove("doomed")
	n.apply().want("changed unchanged unchanged changed changed changed unchanged unchanged")

	n = newNode(t)
	n.write("f", "a\n")
	n.line("f", "b")
	n.line("f", "c")
	n.approve()
	n.write("f", "a\nb\n")
	n.apply().want("unchanged changed")
}

func TestABoundApplyMayOverwriteWhatItMadeItself(t *testing.T) {
	n := newNode(t)
	n.command("installed", "touch installed default; echo stock >conf")
	stock := n.add("file", "default", &kind.File{Path: n.path("default"), State: kind.Absent})
	n.file("conf", "ours")
	n.handler("touch refreshed", stock)
	n.approve().want("would_change unchanged would_change unchanged")
	n.apply().want("changed changed changed changed")
	n.wantFile("conf", "ours")
	n.wantFile("default", absent)
}

func TestAResumedApplyMayOverwriteOnlyWhatTheFirstLeft(t *testing.T) {
	n := newNode(t)
	n.command("installed", "touch installed default; echo stock >conf")
	n.command("passed", "test -e open && touch passed")
	n.file("conf", "ours")
	n.handler("touch refreshed", n.add("file", "default", &kind.File{Path: n.path("default"), State: kind.Absent}))
	n.approve()
	n.job.Resumed = n.apply().want("changed failed skipped skipped skipped").GetBinding()
	n.write("open", "")
	n.write("conf", "by hand")
	n.apply().fails("apply", "conf] now needs a change")
	n.write("conf", "stock\n")
	n.apply().want("unchanged changed changed changed changed")
}

func TestDriftDuringABoundApplyIsLeftAlone(t *testing.T) {
	n := newNode(t)
	n.write("late", "old")
	n.file("early", "x")
	n.add("command", "wait", &kind.Command{Run: n.sh("false"), Unless: n.sh("true")})
	n.file("late", "new")
	n.approve()
	n.onEvent = func(e *suilv1.Event) {
		if e.GetResourceStarted() != nil {
			n.write("late", "by hand")
		}
	}
	n.apply().want("changed unchanged failed").fails("apply", "approved plan")
	n.wantFile("late", "by hand")
}

// tick outlasts a tick of the clock that stamps files.
const tick = 30 * time.Millisecond

func TestAnEditOutsideTheTimeOfTheRunsCommandsIsLeftAlone(t *testing.T) {
	for _, after := range []string{"early", "first"} {
		n := newNode(t)
		n.write("late", "old")
		n.file("early", "x")
		n.add("command", "first", &kind.Command{Run: n.sh("touch first"), Unless: n.sh("test -e first")})
		n.file("late", "new")
		n.approve()
		n.onEvent = func(e *suilv1.Event) {
			if strings.HasSuffix(e.GetResourceFinished().GetResult().GetId().GetName(), after) {
				time.Sleep(tick)
				n.write("late", "by hand")
				time.Sleep(tick)
			}
		}
		n.apply().want("changed changed failed").fails("apply", "did not see")
		n.wantFile("late", "by hand")
	}
}

func TestWhatAProcessWritesWhileACheckAwaitsItIsTheRunsOwn(t *testing.T) {
	n := newNode(t)
	n.command("started", "touch started; (until test -e asked; do sleep 0.01; done; sleep 0.03; echo stock >conf; touch up) >/dev/null 2>&1 &:")
	n.add("check", "up", &kind.Check{Run: n.sh("touch asked; until test -e up; do sleep 0.01; done")})
	n.file("conf", "ours")
	n.approve()
	n.apply().want("changed unchanged changed")
	n.wantFile("conf", "ours")
}

// releaseSwitch is a node whose plan repoints cur from x to y, and changes what lies behind it.
func releaseSwitch(t *testing.T, way string) *node {
	t.Helper()
	n := newNode(t)
	for _, name := range []string{"x/conf/stray", "x/f", "x/same", "y/conf/old", "y/f", "y/same"} {
		n.write(name, name)
	}
	if err := errors.Join(os.Symlink("x", n.path("cur")), os.Symlink("cur", n.path("alias"))); err != nil {
		t.Fatal(err)
	}
	n.add("symlink", "cur", &kind.Symlink{Path: n.path("cur"), Target: "y"})
	n.add("directory", "conf", &kind.Directory{Path: n.path(way + "/conf"), Purge: true})
	n.file(way+"/f", "x/f")
	n.file(way+"/same", "y/same")
	plan := n.approve().want("would_change would_change would_change unchanged")
	if changes := plan.GetResources()[1].GetChanges(); len(changes) != 1 || changes[0].GetBefore() != n.path("y/conf/old") {
		t.Errorf("the purge is %v", changes)
	}
	return n
}

func TestAPlanBindsWhatLiesBehindALinkThatItRepoints(t *testing.T) {
	for _, way := range []string{"cur", "alias"} {
		for _, edited := range []string{"y/conf/new", "y/f", "y/same"} {
			n := releaseSwitch(t, way)
			n.write(edited, "own")
			n.apply().fails("apply", "now needs a change")
			n.wantFile(edited, "own")
			n.wantFile("cur/same", "x/same")
		}
		n := releaseSwitch(t, way)
		n.write("x/conf/new", "left behind")
		n.apply().want("changed changed changed unchanged")
		n.wantFile("y/conf/old", absent)
	}
}

func TestAPlanHidesAPrivateFileBehindANewLink(t *testing.T) {
	n := newNode(t)
	n.write("y/f", "hunter2")
	if err := os.Chmod(n.path("y/f"), 0o600); err != nil {
		t.Fatal(err)
	}
	n.add("symlink", "cur", &kind.Symlink{Path: n.path("cur"), Target: "y"})
	n.file("cur/f", "new")
	if changes := n.plan().GetResources()[1].GetChanges(); len(changes) != 1 || !changes[0].GetSensitive() {
		t.Errorf("the changes are %v", changes)
	}
}

func TestABoundApplySparesWhatOnlyComesIntoView(t *testing.T) {
	n := newNode(t)
	n.write("y/f", "precious")
	n.command("cur", "ln -s y cur")
	n.file("cur/f", "new")
	n.approve()
	n.job.Resumed = n.apply().want("changed failed").fails("apply", "did not see").GetBinding()
	n.apply().fails("apply", "now needs a change")
	n.wantFile("y/f", "precious")
	n.job.Resumed = nil
	n.approve()
	n.apply().want("unchanged changed")
}

func TestAnotherCatalogueIsRefusedByName(t *testing.T) {
	for want, meanwhile := range map[string]func(*node){
		"module m now declares file[new]":        func(n *node) { n.add("file", "new", &kind.File{Path: n.path("new")}) },
		"module m no longer declares file[f]":    func(n *node) { n.reset() },
		"module m now declares its resources di": func(n *node) { n.catalog.Redacted.Resources[0].Guard = true },
	} {
		n := newNode(t)
		n.module(catalog.Module{Name: "m"})
		n.catalog.Redacted.Resources = []*suilv1.Resource{{Id: n.add("file", "f", &kind.File{Path: n.path("f")}).ID, Module: "m"}}
		n.approve()
		meanwhile(n)
		n.catalog.Redacted.Digest = "another"
		n.apply().fails("apply", want)
	}
}

func TestAPlanBindsOnlyTheMachineThatItSaw(t *testing.T) {
	for want, meanwhile := range map[string]func(*node){
		"older version": func(n *node) { n.job.Approved.Binding = nil },
		"another machine": func(n *node) {
			n.job.Dial = func(ctx context.Context, readOnly bool) (*converge.Session, error) {
				session, err := n.dial(ctx, readOnly)
				session.HostKey = "another key"
				return session, err
			}
		},
	} {
		n := newNode(t)
		n.file("f", "x")
		n.approve()
		meanwhile(n)
		n.apply().fails("apply", want)
		n.wantFile("f", absent)
	}
}

func TestAPlansDigestsNeedTheKeyAndTheNode(t *testing.T) {
	n := newNode(t)
	n.write("f", "hunter2")
	n.file("f", "x")
	digest := func() string { return n.plan().GetBinding().GetStates()[0].GetDigest() }
	first := digest()
	if again := digest(); again != first {
		t.Fatalf("the same state has the digests %s and %s", first, again)
	}
	n.job.Node = "other"
	otherNode := digest()
	n.job.Key = secret.NewStoreKey()
	if otherKey := digest(); otherNode == first || otherKey == otherNode {
		t.Errorf("the digests are %s, %s on another node, and %s with another key", first, otherNode, otherKey)
	}
}

func TestAPlanShowsAllThatItCanWorkOut(t *testing.T) {
	n := newNode(t)
	n.write("f", "old\n")
	n.command("first", "touch first")
	n.add("file", "f", &kind.File{Path: n.path("f"), Content: new("new\n"), Ownership: kind.Ownership{Owner: "suil-nobody"}})
	n.add("command", "due", &kind.Command{Run: n.sh("true"), Unless: n.sh("false")})
	n.add("command", "done", &kind.Command{Run: n.sh("true"), Unless: n.sh("true")})
	n.add("command", "unless", &kind.Command{Run: n.sh("true"), Unless: n.sh("suil-not-installed")})
	n.handler("true", n.add("command", "only_if", &kind.Command{Run: n.sh("true"), OnlyIf: kind.Argv{"suil-not-installed"}}))
	plan := n.approve().want("would_change would_change would_change unchanged known_after_apply known_after_apply known_after_apply")
	if changes := plan.GetResources()[1].GetChanges(); len(changes) != 2 || !strings.Contains(changes[0].GetDiff(), "-old\n+new\n") {
		t.Errorf("the changes are %v", changes)
	}
	n.write("f", "by hand\n")
	n.apply().fails("apply", "file[f] now needs a change")
}

func TestAPlanTriesTheChecksThatNoChangePrecedes(t *testing.T) {
	n := newNode(t)
	check := func(name, script string) {
		n.add("check", name, &kind.Check{Run: n.sh(script), Timeout: time.Second})
	}
	check("gate", "test -e open || { echo it is shut; false; }")
	check("next", "true")
	n.file("f", "x")
	check("late", "touch tried")
	plan := n.approve().want("failed skipped would_change known_after_apply").fails("check", "check[gate]")
	if output := plan.GetResources()[0].GetOutput(); plan.GetOperationsSent() != 0 || output != "it is shut\n" {
		t.Errorf("%d operations, and the output %q", plan.GetOperationsSent(), output)
	}
	n.wantFile("tried", absent)
	n.write("open", "")
	n.apply().want("unchanged unchanged changed unchanged")
}

// conditional declares count files, each followed by a command whose condition adds a line to the file "count".
func (n *node) conditional(count int, command func(i string) (run, unless string)) {
	for i := range count {
		name := strconv.Itoa(i)
		run, unless := command(name)
		n.file("f"+name, "x")
		n.add("command", name, &kind.Command{Run: n.sh(run), Unless: n.sh("echo " + name + " >>count; " + unless)})
	}
}

// conditionShapes has, for each way that conditions can turn out, the scripts of a command.
var conditionShapes = map[string]func(i string) (run, unless string){
	"all pass": func(string) (string, string) { return "false", "true" },
	"all fail": func(i string) (string, string) { return "touch done" + i, "test -e done" + i },
	"each fails once its file is there": func(i string) (string, string) {
		return "touch done" + i, "test -e done" + i + " || ! test -e f" + i
	},
}

func TestConditionsRunAFewTimesEach(t *testing.T) {
	const commands = 30
	for name, shape := range conditionShapes {
		n := newNode(t)
		n.conditional(commands, shape)
		if failure := n.apply().GetFailure(); failure != nil {
			t.Fatal(failure)
		}
		if runs := strings.Count(n.read("count"), "\n"); runs > 4*commands {
			t.Errorf("%s: %d conditions ran %d times", name, commands, runs)
		}
	}
}

func BenchmarkCommandsWithConditions(b *testing.B) {
	for _, commands := range []int{100, 1000} {
		b.Run(strconv.Itoa(commands), func(b *testing.B) {
			var n *node
			for b.Loop() {
				n = newNode(b)
				n.conditional(commands, conditionShapes["all pass"])
				n.apply().sent(int32(commands))
			}
			b.ReportMetric(float64(strings.Count(n.read("count"), "\n")), "conditions/op")
		})
	}
}
