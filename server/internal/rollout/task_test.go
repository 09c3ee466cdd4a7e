package rollout_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/google/go-cmp/cmp"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

// withScribble adds the task motd.scribble, which writes its text.
func withScribble(s fakefleet.Site) fakefleet.Site {
	return s.With("modules/motd/module.yaml", "tasks: {scribble: {params: {properties: {text: {default: scribbled}}}}}").
		With("modules/motd/tasks/scribble.star", "def resources(config, node, params):\n    file('/srv/other', content = params.text, mode = 644)\n")
}

func scribble(f *fakefleet.Fleet, scope *suilv1.StartRunRequest, call *suilv1.TaskCall) *suilv1.Run {
	f.Helper()
	call.Name = "motd.scribble"
	run, err := f.Engine.StartTask(f.Context(), fakefleet.As("user:ann"), &suilv1.StartTaskRequest{Run: scope, Task: call})
	f.Check(err)
	return f.Wait(run.GetId())
}

func startTrue(f *fakefleet.Fleet) string {
	f.Helper()
	run, err := f.Engine.StartCommand(f.Context(), fakefleet.As("user:ann"), &suilv1.StartCommandRequest{
		Run: &suilv1.StartRunRequest{Mode: apply}, Command: &suilv1.CommandCall{Argv: []string{"true"}},
	})
	f.Check(err)
	return run.GetId()
}

func TestWhatIsDoneOnceLeavesAMachinesRecordAndSummaryAlone(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := withScribble(fakefleet.NewSite("v1", 1, ""))
		f.Push(s)
		wantEnd(f, f.Apply(), "succeeded, 1 changed")
		state := func(r store.Reader) ([]proto.Message, error) {
			m, err := machine.Get(r, "n1")
			f.Check(err)
			resources, err := machine.Resources(r, m, machine.Seen{})
			f.Check(err)
			summary, err := r.Summary("n1", suilv1.Tool_TOOL_SUIL)
			return []proto.Message{m.GetHold(), m.GetLastApply(), resources, summary}, err
		}
		before := fakefleet.Read(f, state)

		f.Push(s.With("data/roles/other.yaml", "modules: []"))
		wantEnd(f, scribble(f, &suilv1.StartRunRequest{Mode: apply}, &suilv1.TaskCall{}), "succeeded, 1 changed")
		wantEnd(f, f.Wait(startTrue(f)), "succeeded, 1 changed")
		f.Machine("n1").SetReadOnly(true)
		wantEnd(f, scribble(f, &suilv1.StartRunRequest{Mode: apply}, &suilv1.TaskCall{}), "failed, 1 failed")
		if diff := cmp.Diff(before, fakefleet.Read(f, state), protocmp.Transform()); diff != "" {
			f.Error(diff)
		}
	})
}

func TestOneRunsOnTheNodeThatThePlanShowedOrOnNone(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(withScribble(fakefleet.NewSite("v1", 4, "rollout: {stages: [{role: web, waves: [2]}]}")))
		f.Pause("user:bob", "n1", time.Hour)
		f.Machine("n2").SetDown(true)
		planned := scribble(f, &suilv1.StartRunRequest{Mode: plan}, &suilv1.TaskCall{One: true})
		wantEnd(f, planned, "succeeded, 1 changed")

		f.Machine("n2").SetDown(false)
		f.Machine("n3").SetDown(true)
		applied := scribble(f, &suilv1.StartRunRequest{Mode: apply, PlanId: planned.GetId()}, &suilv1.TaskCall{})
		wantEnd(f, applied, "failed, 1 unreachable")

		f.Machine("n3").SetDown(false)
		resumed, err := f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: applied.GetId(), Mode: apply})
		f.Check(err)
		wantEnd(f, f.Wait(resumed.GetId()), "succeeded, 1 changed")
		for _, name := range []string{"n1", "n2", "n3", "n4"} {
			if got := f.Machine(name).Holds("scribbled"); got != (name == "n3") {
				f.Errorf("%s has the text: %t", name, got)
			}
			f.Machine(name).SetDown(true)
		}
		wantEnd(f, scribble(f, &suilv1.StartRunRequest{Mode: apply}, &suilv1.TaskCall{One: true}), "failed, 1 unreachable")
	})
}

func TestACommandIsNotRunAgainAfterTheServerHasStopped(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 1, ""))
		id := startTrue(f)
		time.Sleep(fakefleet.WriteTime / 2)
		f.Restart(nil)
		time.Sleep(time.Hour)
		if run, writes := f.Wait(id), f.Machine("n1").Writes(); run.GetFinishedAt() == nil || len(writes) != 1 {
			f.Errorf("the run is %v, and the command ran %d times", run.GetState(), len(writes))
		}
	})
}

func TestASecretParamIsStoredOnlySealedAndServesAResumption(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(withScribble(fakefleet.NewSite("v1", 1, "")))
		f.Machine("n1").SetReadOnly(true)
		call := &suilv1.TaskCall{Params: []*suilv1.Param{{Name: "text", Value: "hunter2", Secret: true}}}
		run := scribble(f, &suilv1.StartRunRequest{Mode: apply}, call)
		record := fakefleet.Read(f, func(r store.Reader) (*storev1.Run, error) { return r.Run(run.GetId()) })
		if text := record.String() + run.String(); strings.Contains(text, "hunter2") {
			f.Errorf("the secret is in %s", text)
		}
		f.Machine("n1").SetReadOnly(false)
		resumed, err := f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: run.GetId(), Mode: apply})
		f.Check(err)
		if f.Wait(resumed.GetId()); !f.Machine("n1").Holds("hunter2") {
			f.Error("the resumed task did not get its param")
		}
	})
}

func TestOnlyOneApplyResumesATask(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(withScribble(fakefleet.NewSite("v1", 1, "")))
		f.Machine("n1").SetReadOnly(true)
		first := scribble(f, &suilv1.StartRunRequest{Mode: apply}, &suilv1.TaskCall{}).GetId()
		f.Machine("n1").SetReadOnly(false)
		resume := func(mode suilv1.RunMode) (*suilv1.Run, error) {
			return f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: first, Mode: mode})
		}
		planned, err := resume(plan)
		f.Check(err)
		f.Wait(planned.GetId())

		var racing sync.WaitGroup
		started := make(chan string, 4)
		for range cap(started) {
			racing.Go(func() {
				if run, err := resume(apply); err == nil {
					started <- run.GetId()
				}
			})
		}
		if racing.Wait(); len(started) != 1 {
			f.Fatalf("%d applies have resumed it", len(started))
		}
		second := f.Wait(<-started).GetId()

		_, again := resume(plan)
		_, bound := f.Engine.StartTask(f.Context(), fakefleet.As("user:ann"), &suilv1.StartTaskRequest{
			Run: &suilv1.StartRunRequest{Mode: apply, PlanId: planned.GetId()}, Task: &suilv1.TaskCall{Name: "motd.scribble"},
		})
		for _, err := range []error{again, bound} {
			if err == nil || !strings.Contains(err.Error(), "by run "+second) {
				f.Errorf("got %v", err)
			}
		}
	})
}

func TestAnUpgradeKeepsBackAVersionThatTheRevisionOrTheHoldStates(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		free := withScribble(fakefleet.NewSite("v1", 1, "")).
			With("modules/motd/tasks/scribble.star", "def resources(config, node, params):\n    upgrade('all')\n")
		pinned := free.With("modules/motd/main.star", "def resources(config, node):\n    package('"+fakefleet.Outdated+"', version = '1')\n")
		planUpgrade := func() *suilv1.Run { return scribble(f, &suilv1.StartRunRequest{Mode: plan}, &suilv1.TaskCall{}) }

		f.Push(pinned)
		planned := planUpgrade()
		wantEnd(f, planned, "succeeded, 1 unchanged")
		report := fakefleet.Read(f, func(r store.Reader) (*suilv1.Report, error) { return history.FindReport(r, planned.GetId(), "n1") })
		if warnings := strings.Join(report.GetWarnings(), "\n"); !strings.Contains(warnings, "the site states the version: pd") {
			f.Errorf("the plan warns of %q", warnings)
		}

		wantEnd(f, f.Apply(), "succeeded, 1 unchanged")
		f.Push(free)
		wantEnd(f, planUpgrade(), "succeeded, 1 unchanged")
		wantEnd(f, f.Apply(), "succeeded, 1 changed")
		wantEnd(f, planUpgrade(), "succeeded, 1 changed")
	})
}

func TestOnlyItsAuthorReadsWhatAFetchFoundAndOnlyForADay(t *testing.T) {
	if testing.Short() {
		t.Skip("a day of the server's ticks takes minutes under the race detector")
	}
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 2, ""))
		f.Pause("user:bob", "n2", time.Hour)
		run, err := f.Engine.StartFetch(f.Context(), fakefleet.As("user:ann"), &suilv1.StartFetchRequest{
			Run: &suilv1.StartRunRequest{Mode: apply}, Fetch: &suilv1.FetchCall{Path: "/srv/motd"},
		})
		f.Check(err)
		wantEnd(f, f.Wait(run.GetId()), "succeeded, 1 unchanged, 1 skipped")
		reads := func(actor, node string) bool {
			return f.Engine.ReadFetched(f.Context(), actor, run.GetId(), node, func([]byte) error { return nil }) == nil
		}
		if !reads("user:ann", "n1") || reads("user:bob", "n1") || reads("user:ann", "n2") || reads("user:ann", "n3") {
			f.Error("only ann may read, and only from n1")
		}
		if time.Sleep(25 * time.Hour); reads("user:ann", "n1") {
			f.Error("a day later, the file can still be read")
		}
	})
}

func TestARunOfAHoldFromFormat2KeepsItsSort(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		old := new(storev1.Run)
		f.Check(proto.Unmarshal([]byte("\x0a\x03\x0a\x01r\x30\x01"), old)) // Its id is r, and of_hold is true.
		f.Check(f.Store.Update(f.Context(), func(tx store.Tx) error { return tx.PutRun(old) }))
		if got := fakefleet.Read(f, func(r store.Reader) (*storev1.Run, error) { return r.BriefRun("r") }); got.GetHold() == nil {
			f.Errorf("it reads as %v", got)
		}
	})
}
