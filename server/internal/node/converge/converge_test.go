package converge_test

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

func TestPlanChangesNothingAndApplyConvergesOnce(t *testing.T) {
	n := newNode(t)
	const odd = `a b/'c' "$(touch d)"`
	large := strings.Repeat("0123456789\n", 500_000)
	n.write("motd", "old\n")
	n.file("motd", "new\n")
	n.file(odd, large)
	n.add("symlink", "link", &kind.Symlink{Path: n.path("link"), Target: "a b"})
	n.file("link/through", "x")

	plan := n.plan().want("would_change would_change would_change would_change").sent(0)
	if diff := plan.GetResources()[0].GetChanges()[0].GetDiff(); !strings.Contains(diff, "-old\n+new\n") {
		t.Errorf("the diff is %q", diff)
	}
	n.wantFile("motd", "old\n")
	n.wantFile(odd, absent)

	n.apply().want("changed changed changed changed").sent(4)
	n.wantFile(odd, large)
	n.wantFile("a b/through", "x")
	n.apply().want("unchanged unchanged unchanged unchanged").sent(0)
}

func TestAPlansExecutorRefusesOperations(t *testing.T) {
	n := newNode(t)
	n.file("f", "x")
	n.plan()
	asPlanned := n.readOnly
	n.job.Dial = func(ctx context.Context, _ bool) (*converge.Session, error) { return n.dial(ctx, asPlanned) }
	n.apply().fails("interrupted", "refuses operations")
	n.wantFile("f", absent)
}

func TestRoundTripsDoNotGrowWithResources(t *testing.T) {
	n := newNode(t)
	var files []declared
	for i := range 30 {
		dir := strconv.Itoa(i)
		n.add("directory", dir, &kind.Directory{Path: n.path(dir)})
		files = append(files, n.file(dir+"/f", "x"), n.line("shared", dir))
	}
	n.handler("true", files...)
	n.apply().sent(91)
	if n.calls != 5 {
		t.Errorf("%d round trips, want 5: observe, apply, what the command names, refresh, verify", n.calls)
	}
	n.apply().sent(0)
	if n.calls != 1 {
		t.Errorf("%d round trips with nothing to change, want 1", n.calls)
	}
}

func TestEditsOfOnePathFoldIntoOneWrite(t *testing.T) {
	n := newNode(t)
	n.write("b", strings.Repeat("old\n", 300_000))
	n.add("file", "a", &kind.File{Path: n.path("a"), Mode: kind.Exactly(0o664)})
	n.line("a", "a1")
	n.line("b", "b1")
	n.line("a", "a2")
	n.line("b", "b2")
	if diff := n.plan().GetResources()[3].GetChanges()[0].GetDiff(); !strings.HasSuffix(diff, " a1\n+a2\n") {
		t.Errorf("the second edit's diff is %q", diff)
	}
	n.apply().want("changed changed changed changed changed").sent(2)
	n.wantFile("a", "a1\na2\n")
	n.wantFile("b", strings.Repeat("old\n", 300_000)+"b1\nb2\n")
}

func TestAFailureSkipsOnlyWhatDependsOnIt(t *testing.T) {
	n := newNode(t)
	n.write("matches", "x")
	refuse := kind.Writing{Validator: kind.Argv{"false", "%s"}}
	n.module(catalog.Module{Name: "broken"})
	bad := n.add("file", "bad", &kind.File{Path: n.path("bad"), Content: new("x"), Writing: refuse})
	n.file("matches", "x")
	n.file("rest of module", "x")
	n.module(catalog.Module{Name: "dependant", Requires: []string{"broken"}})
	n.command("in a later stage", "touch 'in a later stage'")
	n.module(catalog.Module{Name: "loose", Independent: true})
	n.file("edge", "x").after(bad)
	n.file("free", "x")

	r := n.apply().want("failed skipped skipped skipped skipped changed").fails("apply", "file[bad]: validate refused")
	if message := r.GetResources()[3].GetMessage(); message != "file[bad] failed" {
		t.Errorf("skipped because %q", message)
	}
	if entries, _ := os.ReadDir(n.dir); len(entries) != 2 {
		t.Errorf("the node holds %v", entries)
	}
}

func TestACheckOfACertificateSkipsOnlyWhatNamesIt(t *testing.T) {
	n := newNode(t)
	expiry := func(name string) declared {
		return n.add("check", name, &kind.Check{Expiry: kind.Expiry{Certificate: n.path("vendor.pem")}})
	}
	n.module(catalog.Module{Name: "certificates", Independent: true})
	renewed := n.file("www.crt", "x")
	expiry("a")
	n.module(catalog.Module{Name: "web", Requires: []string{"certificates"}})
	bad := expiry("b")
	n.handler("touch reloaded", renewed)
	n.file("edge", "x").after(bad)

	n.write("vendor.pem", "no certificate")
	n.plan().want("would_change failed failed would_change skipped")
	n.apply().want("changed failed failed changed skipped").fails("check", "check[a]")
	n.wantFile("reloaded", "")
}

func TestWhatACommandBringsIsFixedInTheSameRun(t *testing.T) {
	n := newNode(t)
	n.module(catalog.Module{Name: "first"})
	n.command("installed", "touch installed default")
	n.module(catalog.Module{Name: "second"})
	gone := n.add("file", "default", &kind.File{Path: n.path("default"), State: kind.Absent})
	n.handler("touch reloaded", gone)
	n.add("check", "ok", &kind.Check{Run: n.sh("test -e reloaded")})

	n.job.Approved = n.plan().want("would_change unchanged unchanged known_after_apply").Report
	n.apply().want("changed changed changed unchanged").sent(3)
	n.wantFile("default", absent)
	n.job.Approved = nil
	n.apply().want("unchanged unchanged unchanged unchanged").sent(0)
}

func TestAConditionIsAskedAfterTheChangesBeforeIt(t *testing.T) {
	n := newNode(t)
	n.write("source", "1")
	n.write("copy", "1")
	n.file("source", "2")
	n.add("command", "copy", &kind.Command{Run: n.sh("cp source copy"), Unless: n.sh("cmp source copy")})
	n.approve().want("would_change unchanged")
	n.apply().want("changed changed")
	n.wantFile("copy", "2")
}

func TestADirectoryGoesAfterWhatItHeld(t *testing.T) {
	n := newNode(t)
	n.write("d/f", "x")
	n.add("file", "f", &kind.File{Path: n.path("d/f"), State: kind.Absent})
	n.add("directory", "d", &kind.Directory{Path: n.path("d"), State: kind.Absent})
	n.plan().want("would_change known_after_apply")
	n.apply().want("changed changed").sent(2)
}

func TestAnApprovedPlanBinds(t *testing.T) {
	for name, meanwhile := range map[string]func(*node){
		"another resource drifts": func(n *node) { n.write("b", "edited") },
		"the same drifts further": func(n *node) { n.write("a", "edited") },
		"the catalogue changes":   func(n *node) { n.catalog.Redacted.Digest = "other" },
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.write("a", "old")
			n.write("b", "x")
			n.file("first", "x")
			n.file("a", "x")
			n.file("b", "x")
			n.job.Approved = n.plan().Report
			meanwhile(n)
			n.apply().want("skipped skipped skipped").fails("apply", "approved plan")
			n.wantFile("first", absent)
		})
	}
}

func TestAFileEditedSinceItWasObservedIsLeftAlone(t *testing.T) {
	n := newNode(t)
	n.write("f", "a\n")
	n.line("f", "b")
	n.onEvent = func(e *suilv1.Event) {
		if e.GetNodeProgressed().GetPhase() == suilv1.Phase_PHASE_APPLYING {
			n.write("f", "by hand\n")
		}
	}
	n.apply().fails("apply", "changed after it was observed")
	n.wantFile("f", "by hand\n")
}

func TestAResourceThatStillDiffersAfterTheChangesFails(t *testing.T) {
	n := newNode(t)
	n.file("f", "x")
	n.command("never made", "rm f")
	n.apply().want("failed failed").fails("verify", "still differs")
}

func TestACheckRetriesUntilItsTimeIsUp(t *testing.T) {
	n := newNode(t)
	n.add("check", "third try", &kind.Check{Run: n.sh("echo >>tries; test $(wc -l <tries) = 3")})
	n.add("check", "never", &kind.Check{Run: n.sh("false"), Timeout: 100 * time.Millisecond})
	n.file("f", "x")
	n.apply().want("unchanged failed skipped").fails("check", "still failing after 100ms")
}

func TestACommandThatOverrunsIsKilled(t *testing.T) {
	// On a busy machine the timeout can pass before the command has started its child.
	child := 0
	for timeout := 50 * time.Millisecond; child == 0; timeout *= 2 {
		n := newNode(t)
		n.add("command", "c", &kind.Command{Run: n.sh("sleep 600 & echo $! >pid; wait"), Creates: n.path("f"), Timeout: timeout})
		n.apply().fails("apply", "timed out after "+timeout.String())
		if t.Failed() {
			return
		}
		child, _ = strconv.Atoi(strings.TrimSpace(n.read("pid")))
	}
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		// A process that has died has no command line, even before it is reaped.
		if cmdline, _ := os.ReadFile("/proc/" + strconv.Itoa(child) + "/cmdline"); len(cmdline) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the command's child, process %d, outlived the timeout", child)
		}
	}
}

func TestARefreshHappensOnceAndIsNeverLost(t *testing.T) {
	n := newNode(t)
	a, b := n.file("a", "x"), n.file("b", "x")
	n.add("check", "gate", &kind.Check{Run: n.sh("test -e open"), Timeout: time.Millisecond})
	n.handler("echo >>refreshed", a, b)
	n.onEvent = func(e *suilv1.Event) {
		if e.GetNodeProgressed().GetPhase() == suilv1.Phase_PHASE_APPLYING && len(n.memory.Owed) != 1 {
			t.Errorf("operations are sent while the store has %v", n.memory.Owed)
		}
	}
	n.apply().want("changed changed failed skipped")

	n.write("open", "")
	n.catalog.Resources[2].Desired = &kind.Check{Run: n.sh("true")}
	n.plan().want("unchanged unchanged unchanged would_change")
	r := n.apply().want("unchanged unchanged unchanged changed")
	if cause := r.GetResources()[3].GetCause(); cause != suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH {
		t.Errorf("the cause is %v", cause)
	}
	n.onEvent = nil
	n.apply().sent(0)
	n.wantFile("refreshed", "\n")
}

func TestARefreshInAModuleThatWasLeftOutIsOwed(t *testing.T) {
	n := newNode(t)
	file := n.file("f", "x")
	file.OmittedRefreshes = []catalog.OmittedRefresh{{ID: kind.ID{Kind: "command", Name: "handler"}}}
	n.apply().want("changed")
	n.handler("true", file)
	n.apply().want("unchanged changed")
}

func TestNothingChangesUnlessItsRefreshCanBeStored(t *testing.T) {
	n := newNode(t)
	n.handler("true", n.file("f", "x"))
	n.saveError = errors.New("disk full")
	n.apply().want("skipped skipped").fails("apply", "disk full")
	n.wantFile("f", absent)
}

func TestASetThatFailsValidationIsRestoredAndNotReloaded(t *testing.T) {
	n := newNode(t)
	n.write("main", "old")
	declare := func(set kind.Set, content string) {
		n.reset()
		n.handler("touch reloaded",
			n.add("file", "main", &kind.File{Path: n.path("main"), Content: new("new"), Writing: kind.Writing{Set: set}}),
			n.add("file", "site", &kind.File{Path: n.path("site"), Content: &content, Writing: kind.Writing{Set: set}}),
			n.add("symlink", "enabled", &kind.Symlink{Path: n.path("enabled"), Target: "site", Set: set}))
	}
	set := kind.Set{SetValidator: n.sh("test -e enabled && ! grep bad enabled")}

	declare(set, "bad")
	r := n.apply().want("failed failed failed skipped").fails("apply", "restored")
	if output := r.GetResources()[1].GetOutput(); output != "bad\n" || len(n.memory.Owed) > 0 {
		t.Errorf("the output is %q, and %v is owed", output, n.memory.Owed)
	}
	if entries, _ := os.ReadDir(n.dir); len(entries) != 1 || n.read("main") != "old" {
		t.Errorf("the node holds %v", entries)
	}

	declare(set, "good")
	n.apply().want("changed changed changed changed")

	n.write("unrelated", "bad")
	tolerant := kind.Set{SetValidator: n.sh("! grep bad site unrelated"), TolerateErrors: true}
	declare(tolerant, "better")
	n.apply().want("unchanged changed unchanged changed")
	declare(tolerant, "bad")
	n.apply().want("unchanged failed skipped skipped")
	n.wantFile("site", "better")
}

func TestCancellingLetsTheCurrentOperationFinish(t *testing.T) {
	n := newNode(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	slow := append(n.sh("echo waiting; until test -e go; do sleep 0.01; done"), "%s")
	current := n.add("file", "current", &kind.File{Path: n.path("current"), Content: new("x"), Writing: kind.Writing{Validator: slow}})
	n.file("already sent", "x")
	n.handler("true", current)
	n.onEvent = func(e *suilv1.Event) {
		if e.GetResourcePrinted() != nil {
			cancel()
		}
	}
	n.onCall = func() { n.write("go", "") }
	n.run(ctx, converge.Apply).want("changed skipped skipped").fails("interrupted", "stopped")
	n.wantFile("current", "x")
	n.wantFile("already sent", absent)
	if len(n.memory.Owed) != 1 {
		t.Errorf("%v is owed", n.memory.Owed)
	}
}

func TestANoteOnAResourceThatMatchesIsAWarning(t *testing.T) {
	n := newNode(t)
	n.write("d/sub/f", "x")
	n.add("directory", "d", &kind.Directory{Path: n.path("d"), Purge: true})
	if warnings := n.plan().want("unchanged").GetWarnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "sub is not purged") {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestProbesOfModulesAreAnswered(t *testing.T) {
	n := newNode(t)
	n.write("f", "text")
	got, err := (&converge.Session{Conn: n.connect(true)}).Prober("test", nil)(t.Context(), []catalog.Probe{
		{Kind: catalog.ProbeFile, Arg: n.path("f")},
		{Kind: catalog.ProbeFile, Arg: n.path("none")},
		{Kind: catalog.ProbeGlob, Arg: n.path("*")},
		{Kind: catalog.ProbeCommand, Argv: []string{"sh", "-c", "echo out; echo err >&2; exit 3"}},
		{Kind: catalog.ProbeCommand, Argv: []string{"no-such-program"}},
	})
	want := []catalog.Answer{{Text: "text"}, {Absent: true}, {Paths: []string{n.path("f")}}, {Text: "out\n", Stderr: "err\n", Status: 3}, {Absent: true}}
	if d := cmp.Diff(want, got, cmpopts.IgnoreFields(catalog.Answer{}, "Read")); d != "" || err != nil {
		t.Errorf("error %v (-want +got):\n%s", err, d)
	}
}

func TestANodeThatCannotBeDialedIsUnreachable(t *testing.T) {
	n := newNode(t)
	n.job.Dial = func(context.Context, bool) (*converge.Session, error) {
		return nil, fault.Errorf("no route").Hint("check the address")
	}
	if hint := n.apply().fails("unreachable", "no route").GetFailure().GetHint(); hint != "check the address" {
		t.Errorf("the hint is %q", hint)
	}
	ctx, stop := context.WithCancelCause(t.Context())
	stop(errors.New("canceled by ann"))
	n.run(ctx, converge.Plan).fails("interrupted", "the run was stopped: canceled by ann")
}
