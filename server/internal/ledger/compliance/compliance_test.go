package compliance_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/compliance"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

type (
	fleet   = fakefleet.Fleet
	request = suilv1.ListComplianceRequest
)

func program(lines ...string) string {
	return "def resources(config, node):\n    " + strings.Join(lines, "\n    ") + "\n"
}

// newSite has the node n1, with the modules other and motd. A fake machine has one file,
// whatever the path, so other manages only a mode.
func newSite(text, common string) fakefleet.Site {
	return fakefleet.NewSite("", 1, common).
		With("data/roles/web.yaml", "modules: [other, motd]\n").
		With("modules/motd/main.star", program(fmt.Sprintf("file('/motd', content = %q, tags = ['c1'])", text))).
		With("modules/other/module.yaml", "description: Another.\n").
		With("modules/other/main.star", program("file('/other', mode = '0644')"))
}

func list(f *fleet, req *request, page store.Page[string]) ([]*suilv1.NodeCompliance, error) {
	return compliance.Source{Store: f.Store, Library: f.Library, StoreKey: f.Engine.StoreKey}.List(f.Context(), req, page)
}

// want checks n1's controls, each as "name state", and returns the last.
func want(f *fleet, req *request, controls ...string) (last *suilv1.Control) {
	f.Helper()
	nodes, err := list(f, req, store.Page[string]{Limit: 1})
	f.Check(err)
	var got []string
	for _, last = range nodes[0].GetControls() {
		got = append(got, last.GetId().GetName()+" "+enumword.Of(last.GetState()))
	}
	if fmt.Sprint(got) != fmt.Sprint(controls) {
		f.Fatalf("got %q, want %q\n%v", got, controls, nodes[0])
	}
	return last
}

// wantMotd checks the one control of motd, by its module and by its tag.
func wantMotd(f *fleet, state string) *suilv1.Control {
	f.Helper()
	want(f, &request{Tag: "c1"}, "/motd "+state)
	return want(f, &request{Module: "motd"}, "/motd "+state)
}

func contains(f *fleet, text, part string) {
	f.Helper()
	if !strings.Contains(text, part) {
		f.Errorf("%q lacks %q", text, part)
	}
}

func run(f *fleet, mode suilv1.RunMode, revision string, modules ...string) string {
	time.Sleep(time.Second)
	return f.Wait(f.Start(&suilv1.StartRunRequest{Mode: mode, Revision: revision, Modules: modules})).GetId()
}

func plan(f *fleet, modules ...string) string {
	return run(f, suilv1.RunMode_RUN_MODE_PLAN, "", modules...)
}

func apply(f *fleet, modules ...string) string {
	return run(f, suilv1.RunMode_RUN_MODE_APPLY, "", modules...)
}

func TestAHandEditFailsAfterTheNextPlan(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		revision := f.Push(newSite("hello", ""))
		wantMotd(f, "not_seen_lately")
		plan(f)
		wantMotd(f, "failing")
		id := apply(f)
		c := wantMotd(f, "passing")
		if c.GetValue() != "content=hello" || c.GetRevision() != revision || c.GetReportRef() != id+"/n1" || !c.GetSeenAt().AsTime().Equal(time.Now()) {
			f.Errorf("got %v", c)
		}
		f.Machine("n1").Edit("edited")
		plan(f, "motd")
		contains(f, wantMotd(f, "failing").GetValue(), "content=sha256:")
	})
}

func TestRunsThatDidNotObserveAControlAreNoEvidence(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		f.Push(newSite("hello", ""))
		apply(f, "other")
		wantMotd(f, "not_seen_lately")
		id := apply(f, "motd")
		apply(f, "other")
		contains(f, wantMotd(f, "passing").GetReportRef(), id)
		f.Machine("n1").Edit("edited")
		id = plan(f)
		plan(f, "other")
		f.Machine("n1").SetDown(true)
		apply(f)
		contains(f, wantMotd(f, "failing").GetReportRef(), id)
	})
}

func TestAFailedResourceFailsAndASkippedOneIsNotSeen(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		f.Push(newSite("", "").With("modules/motd/main.star", program("directory('/a')", "file('/b')")))
		apply(f)
		contains(f, want(f, &request{Module: "motd"}, "/a failing", "/b not_seen_lately").GetDetail(), "skipped it: directory[/a] failed")
	})
}

func TestARunThatWantedAnotherValueCannotPassAControl(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		draft := f.Push(newSite("draft", ""))
		f.Push(newSite("hello", ""))
		id := apply(f)
		run(f, suilv1.RunMode_RUN_MODE_PLAN, draft)
		contains(f, wantMotd(f, "passing").GetReportRef(), id)

		for _, edit := range []string{"edited", "draft"} {
			f.Machine("n1").Edit(edit)
			run(f, suilv1.RunMode_RUN_MODE_PLAN, draft)
			contains(f, wantMotd(f, "not_seen_lately").GetDetail(), "wanted another value")
		}
		apply(f)
		run(f, suilv1.RunMode_RUN_MODE_APPLY, draft)
		contains(f, wantMotd(f, "not_seen_lately").GetValue(), "content=draft")
	})
}

func TestAChangeToTheSiteUnsettlesOnlyWhatItChanges(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		s := newSite("hello", "")
		f.Push(s)
		apply(f)
		f.Push(s.With("modules/other/main.star", program("file('/more')")))
		wantMotd(f, "passing")
		f.Push(s.With("modules/motd/main.star", program("file('/motd', content = 'hello', tags = ['c2'])", "file('/new', tags = ['c2'])")))
		want(f, &request{Module: "motd"}, "/motd passing", "/new not_seen_lately")
		want(f, &request{Tag: "c2"}, "/motd passing", "/new not_seen_lately")
		f.Push(newSite("other text", ""))
		wantMotd(f, "not_seen_lately")
	})
}

func TestAModuleThatProbesIsKnownOnlyFromARunOfItsPresentForm(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		const collect = "def collect(config, node):\n    return {'f': probe.file('/motd')}\n"
		s := newSite("", "").With("modules/motd/main.star", collect+program("file('/a', tags = ['c1'])", "if node.collected['f'] != None: file('/b', tags = ['c1'])"))
		f.Push(s)
		f.Machine("n1").Remove()
		want(f, &request{Tag: "c1"}, "/a not_seen_lately", "motd not_seen_lately")
		plan(f)
		want(f, &request{Tag: "c1"}, "/a failing")
		f.Push(s.With("data/nodes/n2.yaml", "role: web\n"))
		want(f, &request{Tag: "c1"}, "/a failing")
		f.Push(s.With("modules/motd/main.star", s["modules/motd/main.star"]+"    pass\n"))
		want(f, &request{Module: "motd"}, "/a failing", "motd not_seen_lately")
	})
}

func TestAResourceOfTwoModulesIsAControlOfBoth(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		f.Push(newSite("hello", "").With("modules/other/main.star", program("file('/motd', mode = '0644')")))
		wantMotd(f, "not_seen_lately")
		apply(f)
		wantMotd(f, "passing")
		f.Machine("n1").Edit("edited")
		plan(f, "other")
		wantMotd(f, "failing")
		want(f, &request{Module: "other"}, "/motd failing")
	})
}

func TestASharedResourceThatDependsOnAProbeIsAControlOfBoth(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		const collect = "def collect(config, node):\n    return {'f': probe.file('/motd')}\n"
		f.Push(newSite("", "").With("modules/other/main.star", program("file('/motd', content = 'hello')")).
			With("modules/motd/main.star", collect+program("if node.collected['f'] != None: file('/motd', content = 'hello')")))
		plan(f)
		want(f, &request{Module: "motd"}, "/motd failing")
	})
}

func TestWhatWasSeenLongAgoDoesNotCount(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		f.Push(newSite("hello", ""))
		apply(f)
		time.Sleep(2 * time.Hour)
		wantMotd(f, "passing")
		if c := want(f, &request{Tag: "c1", MaxAge: durationpb.New(time.Hour)}, "/motd not_seen_lately"); c.GetSeenAt() == nil || c.GetValue() != "content=hello" {
			f.Errorf("got %v, want what was last seen", c)
		}
	})
}

func TestScheduledRunsKeepAControlFreshForTwoIntervals(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		f.Push(newSite("hello", "schedule: {interval: 30m, mode: audit}"))
		apply(f)
		time.Sleep(5 * time.Hour)
		if age := time.Since(wantMotd(f, "passing").GetSeenAt().AsTime()); age > 30*time.Minute {
			f.Errorf("it was seen %s ago", age)
		}
		f.Machine("n1").Edit("edited")
		time.Sleep(31 * time.Minute)
		wantMotd(f, "failing")
		f.Machine("n1").SetDown(true)
		time.Sleep(5 * time.Hour)
		contains(f, wantMotd(f, "not_seen_lately").GetDetail(), "it failed when it was last seen")
	})
}

func TestAnExpiredRunHidesTheRunsBeforeItUnlessItsRowTellsAll(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		expire := func() {
			time.Sleep(time.Hour)
			f.Check(retention.Sweep(context.Background(), f.Store, time.Now()))
		}
		f.Check(retention.Set(f.Context(), f.Store, time.Minute))
		f.Push(newSite("hello", ""))
		apply(f)
		id := plan(f)
		expire()
		contains(f, wantMotd(f, "passing").GetReportRef(), id)
		f.Machine("n1").Edit("edited")
		plan(f)
		expire()
		contains(f, wantMotd(f, "not_seen_lately").GetDetail(), "expired")
	})
}

func TestWhatWasSeenOnAnotherMachineDoesNotCount(t *testing.T) {
	for name, runs := range map[string][2]func(*fleet){
		"a rollout, then a plan":   {func(f *fleet) { apply(f) }, func(f *fleet) { plan(f, "other") }},
		"a rollout, then an apply": {func(f *fleet) { apply(f) }, func(f *fleet) { f.Machine("n1").Remove(); apply(f, "other") }},
		"two partial applies":      {func(f *fleet) { apply(f, "motd") }, func(f *fleet) { f.Machine("n1").Remove(); apply(f, "other") }},
		"two plans":                {func(f *fleet) { f.Machine("n1").Edit("hello"); plan(f) }, func(f *fleet) { plan(f, "other") }},
	} {
		t.Run(name, func(t *testing.T) {
			fakefleet.Test(t, func(f *fleet) {
				f.Push(newSite("hello", ""))
				runs[0](f)
				wantMotd(f, "passing")
				f.Machine("n1").SetIdentity("new id", "new key")
				runs[1](f)
				contains(f, wantMotd(f, "not_seen_lately").GetDetail(), "the machine that now has this name")
			})
		})
	}
}

func TestANewAddressMayBeAnotherMachine(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		s := newSite("hello", "")
		f.Push(s)
		apply(f)
		f.Push(s.With("data/nodes/n1.yaml", "role: web\ndeployment: {ssh_host: elsewhere}\n"))
		contains(f, wantMotd(f, "not_seen_lately").GetDetail(), "present address")
	})
}

func TestNodesWithoutTheControlAreListedAndTyposRefused(t *testing.T) {
	fakefleet.Test(t, func(f *fleet) {
		f.Push(newSite("hello", "").With("data/nodes/a.yaml", "modules: [other]\n").With("data/nodes/z.yaml", "modules: [other]\n"))
		apply(f)
		for _, req := range []*request{{Module: "motd"}, {Tag: "c1"}} {
			var got []string
			for _, after := range []string{"", "a", "n1", "z"} {
				nodes, err := list(f, req, store.Page[string]{After: after, Limit: 1})
				f.Check(err)
				for _, n := range nodes {
					got = append(got, n.GetNode()+" "+enumword.Of(n.GetState()))
				}
			}
			if fmt.Sprint(got) != "[a not_assigned n1 passing z not_assigned]" {
				f.Errorf("%v: got %q", req, got)
			}
		}
		for req, code := range map[*request]fault.Code{
			{Module: "mtod"}: fault.NotFound, {Module: "ssh"}: fault.NotFound, {Tag: "c9"}: fault.NotFound,
			{}: fault.Invalid, {Module: "motd", Tag: "c1"}: fault.Invalid, {Tag: "a,b"}: fault.Invalid, {Tag: "c1", MaxAge: durationpb.New(0)}: fault.Invalid,
		} {
			if _, err := list(f, req, store.Page[string]{Limit: 1}); fault.CodeOf(err) != code {
				f.Errorf("%v: got %v, want the code %v", req, err, code)
			}
		}
	})
}
