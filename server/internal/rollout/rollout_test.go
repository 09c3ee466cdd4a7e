package rollout_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

const (
	plan  = suilv1.RunMode_RUN_MODE_PLAN
	apply = suilv1.RunMode_RUN_MODE_APPLY
)

// wantEnd checks a run's state, and its counts that are not zero.
func wantEnd(f *fakefleet.Fleet, run *suilv1.Run, want string) {
	f.Helper()
	c, got := run.GetCounts(), enumword.Of(run.GetState())
	for i, n := range []int32{c.GetChanged(), c.GetUnchanged(), c.GetFailed(), c.GetUnreachable(), c.GetSkipped(), c.GetPending()} {
		if n > 0 {
			got += fmt.Sprintf(", %d %s", n, []string{"changed", "unchanged", "failed", "unreachable", "skipped", "untried"}[i])
		}
	}
	if got != want {
		f.Errorf("the run is %s (%s), want %s", got, run.GetMessage(), want)
	}
}

// wantWrites checks the minutes after start at which n1, n2 and so on were written to.
func wantWrites(f *fakefleet.Fleet, start time.Time, want ...string) {
	f.Helper()
	for i, want := range want {
		var minutes []string
		for _, at := range f.Machine(fmt.Sprint("n", i+1)).Writes() {
			minutes = append(minutes, fmt.Sprint(int(at.Sub(start).Minutes())))
		}
		if got := strings.Join(minutes, " "); got != want {
			f.Errorf("n%d was written to at minutes %q, want %q", i+1, got, want)
		}
	}
}

func TestWavesWaitForEachOther(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(fakefleet.NewSite("v1", 5, "rollout: {waves: [1, 3], wave_wait: 1h, parallel: 2}"))
		wantEnd(f, f.Apply(), "succeeded, 5 changed")
		wantWrites(f, start, "0", "61", "61", "62", "123")
		wantEnd(f, f.Apply(), "succeeded, 5 unchanged")
	})
}

func TestAFailedCanaryHaltsAndAResumeTakesTheRest(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 4, "rollout: {waves: [1, 1, 100%]}"))
		f.Machine("n2").SetReadOnly(true)
		halted := f.Apply()
		wantEnd(f, halted, "halted, 1 changed, 1 failed, 2 untried")

		f.Machine("n2").SetReadOnly(false)
		f.Push(fakefleet.NewSite("v2", 4, ""))
		resumed, err := f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: halted.GetId(), Mode: apply})
		f.Check(err)
		wantEnd(f, f.Wait(resumed.GetId()), "succeeded, 3 changed")
		if !f.Machine("n4").Holds("v1") {
			f.Error("the resumed run did not apply the first run's revision")
		}
	})
}

func TestAnUnreachableNodeHaltsOnlyAsAWholeWave(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Machine("n1").SetDown(true)
		f.Push(fakefleet.NewSite("v1", 3, "rollout: {waves: [1]}"))
		wantEnd(f, f.Apply(), "halted, 1 unreachable, 2 untried")
		f.Push(fakefleet.NewSite("v1", 3, "rollout: {waves: [2]}"))
		wantEnd(f, f.Apply(), "failed, 2 changed, 1 unreachable")
	})
}

func TestAnErrorForOneNodeChangesNone(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		// Only the node's own facts show the error, so the push is accepted.
		f.Push(fakefleet.NewSite("", 3, "").With("modules/motd/main.star", `
def resources(config, node):
    if node.name == "n3" and node.facts.cpus == 0:
        fail("no processor")
    file("/srv/motd", content = "v1")
`))
		wantEnd(f, f.Apply(), "rejected, 1 failed, 2 untried")
		wantWrites(f, time.Now(), "", "", "")
	})
}

func TestRunsTakeANodeInTheOrderTheyStarted(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		var last string
		for _, text := range []string{"v1", "v2", "v3"} {
			f.Push(fakefleet.NewSite(text, 1, ""))
			last = f.Start(&suilv1.StartRunRequest{})
			time.Sleep(time.Second)
		}
		wantEnd(f, f.Wait(last), "succeeded, 1 changed")
		wantWrites(f, start, "0 1 2")
		if !f.Machine("n1").Holds("v3") {
			f.Error("the last run did not come last")
		}
	})
}

func TestALimitCountsTheNodesOfEveryRun(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(fakefleet.NewSite("v1", 2, "rollout: {limits: [{role: web, max: 1}]}"))
		f.Start(&suilv1.StartRunRequest{Targets: &suilv1.Selector{Nodes: []string{"n1"}}})
		time.Sleep(time.Second)
		wantEnd(f, f.Apply("n2"), "succeeded, 1 changed")
		wantWrites(f, start, "0", "1")
	})
}

func TestAPauseReachesARolloutThatHasBegun(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(fakefleet.NewSite("v1", 3, "rollout: {waves: [1]}"))
		id := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(fakefleet.WriteTime / 2)
		f.Pause("user:bob", "n2", time.Hour)
		wantEnd(f, f.Wait(id), "succeeded, 2 changed, 1 skipped")
		wantWrites(f, start, "0", "", "1")

		time.Sleep(time.Hour)
		wantEnd(f, f.Apply(), "succeeded, 1 changed, 2 unchanged")
	})
}

func TestCancelEndsTheWaitBetweenWaves(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		start := time.Now()
		f.Push(fakefleet.NewSite("v1", 2, "rollout: {waves: [1], wave_wait: 1h}"))
		id := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(10 * time.Minute)
		run, err := f.Engine.Cancel(f.Context(), "user:bob", id)
		f.Check(err)
		wantEnd(f, run, "canceled, 1 changed, 1 untried")
		time.Sleep(2 * time.Hour)
		wantWrites(f, start, "0", "")
	})
}

func TestDrainFinishesTheRunningNodeAndRefusesRuns(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 2, "rollout: {parallel: 1}"))
		id := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(fakefleet.WriteTime / 2)
		f.Check(f.Engine.Drain(f.Context(), false))
		wantEnd(f, f.Wait(id), "interrupted, 1 changed, 1 untried")
		if _, err := f.Engine.Start(f.Context(), fakefleet.As("user:ann"), &suilv1.StartRunRequest{Mode: plan}); !errors.Is(err, rollout.ErrStopping) {
			f.Errorf("a run after the drain got %v", err)
		}
	})
}

func TestAPlanBindsItsRevisionAndItsNodes(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 2, ""))
		planned := f.Wait(f.Start(&suilv1.StartRunRequest{Mode: plan}))
		wantWrites(f, time.Now(), "", "")

		f.Push(fakefleet.NewSite("v2", 3, ""))
		wantEnd(f, f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: planned.GetId()})), "succeeded, 2 changed")
		if !f.Machine("n2").Holds("v1") || !f.Machine("n3").Holds("") {
			f.Error("the apply went beyond its plan")
		}
	})
}

func TestARetriedCallStartsOneRun(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 1, ""))
		first := f.Start(&suilv1.StartRunRequest{IdempotencyKey: "k"})
		f.Wait(first)
		if again := f.Start(&suilv1.StartRunRequest{IdempotencyKey: "k"}); again != first {
			f.Errorf("the retry started run %s after %s", again, first)
		}
		_, err := f.Engine.Start(f.Context(), fakefleet.As("user:ann"), &suilv1.StartRunRequest{Mode: plan, IdempotencyKey: "k"})
		if fault.CodeOf(err) != fault.Exists {
			f.Errorf("another request with the key got %v", err)
		}
	})
}

func TestEachNodeOfARunGetsOneFinishedRow(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		revision := f.Push(fakefleet.NewSite("v1", 3, "rollout: {max_failures: 1}"))
		f.Machine("n1").Edit("v1")
		f.Machine("n3").SetReadOnly(true)
		run := f.Apply()
		rows, err := store.Get(f.Context(), f.Store, func(r store.Reader) ([]*suilv1.ConvergenceRun, error) {
			return r.JobRows(run.GetId(), store.Page[string]{Limit: 10})
		})
		f.Check(err)
		var got []string
		for _, row := range rows {
			got = append(got, fmt.Sprint(row.GetNode(), " ", enumword.Of(row.GetStatus()), " ", row.GetSiteRevision() == revision))
		}
		if got, want := strings.Join(got, ", "), "n1 unchanged true, n2 changed true, n3 failed true"; got != want {
			f.Errorf("the rows are %s, want %s", got, want)
		}
	})
}

func TestANodeWithNothingToChangeIsNoCanary(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 5, "rollout: {waves: [1, 100%]}"))
		f.Machine("n1").Edit("v1")
		f.Machine("n2").SetDown(true)
		f.Machine("n3").SetReadOnly(true)
		wantEnd(f, f.Apply(), "halted, 1 unchanged, 1 failed, 1 unreachable, 2 untried")
	})
}

func TestAnOlderRunDoesNotUndoALaterOne(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("bad", 2, "rollout: {waves: [1], wave_wait: 10m}"))
		older := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(2 * time.Minute)
		f.Push(fakefleet.NewSite("fixed", 2, ""))
		later := f.Apply()
		wantEnd(f, f.Wait(older), "succeeded, 1 changed, 1 skipped")
		if part := partOf(f, older, "n2"); !strings.Contains(part.GetMessage(), later.GetId()) {
			f.Errorf("n2 was skipped with %q", part.GetMessage())
		}

		resumed, err := f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: older, Mode: apply})
		f.Check(err)
		wantEnd(f, f.Wait(resumed.GetId()), "failed, 1 skipped")
		if !f.Machine("n2").Holds("fixed") {
			f.Error("the older run reached n2")
		}
	})
}

func partOf(f *fakefleet.Fleet, run, node string) *storev1.RunNode {
	return fakefleet.Read(f, func(r store.Reader) (*storev1.RunNode, error) { return r.RunNode(run, node) })
}

func TestPausesStackAndAnOverrideIsRecorded(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 2, ""))
		f.Pause("user:bob", "n1", 2*time.Hour)
		f.Pause("user:eve", "n1", time.Second)
		time.Sleep(time.Minute)
		wantEnd(f, f.Apply(), "succeeded, 1 changed, 1 skipped")
		wantEnd(f, f.Apply("n1", "n2"), "failed, 1 unchanged, 1 skipped")
		f.Pause("user:eve", "n2", time.Hour)
		wantEnd(f, f.Apply("n*"), "failed, 2 skipped")

		run := f.Wait(f.Start(&suilv1.StartRunRequest{OverridePause: true}))
		wantEnd(f, run, "succeeded, 1 changed, 1 unchanged")
		if message := partOf(f, run.GetId(), "n1").GetMessage(); !strings.Contains(message, "overridden: paused by user:bob") {
			f.Errorf("the run says %q of n1", message)
		}
		entries := fakefleet.Read(f, func(r store.Reader) ([]*suilv1.AuditEntry, error) {
			return r.AuditEntries(store.Page[string]{Limit: 1})
		})
		if entries[0].GetAction() != suilv1.AuditAction_AUDIT_ACTION_PAUSE_OVERRIDDEN {
			f.Errorf("the last audit entry is %v", entries[0])
		}
	})
}

func TestAResumeStaysBoundToItsPlan(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 1, ""))
		f.Machine("n1").Edit("v1")
		planned := f.Wait(f.Start(&suilv1.StartRunRequest{Mode: plan}))
		f.Machine("n1").Edit("by hand")
		refused := f.Wait(f.Start(&suilv1.StartRunRequest{PlanId: planned.GetId()}))
		resume := func(mode suilv1.RunMode, plan string) *suilv1.Run {
			run, err := f.Engine.Resume(f.Context(), fakefleet.As("user:ann"), &suilv1.ResumeRunRequest{RunId: refused.GetId(), Mode: mode, PlanId: plan})
			f.Check(err)
			return f.Wait(run.GetId())
		}
		wantEnd(f, resume(apply, ""), "failed, 1 failed")
		if !f.Machine("n1").Holds("by hand") {
			f.Error("the edit was overwritten")
		}
		wantEnd(f, resume(apply, resume(plan, "").GetId()), "succeeded, 1 changed")
	})
}

func TestIdempotencyKeysBelongToTheirActorAndExpire(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Push(fakefleet.NewSite("v1", 1, ""))
		start := func(actor string) string {
			run, err := f.Engine.Start(f.Context(), fakefleet.As(actor), &suilv1.StartRunRequest{Mode: plan, IdempotencyKey: "automatic rollout 2"})
			f.Check(err)
			return f.Wait(run.GetId()).GetId()
		}
		first := start("user:ann")
		if start("event:revision") == first || start("user:ann#2") == first || start("user:ann") != first {
			f.Error("two actors share a key")
		}
		f.Push(fakefleet.NewSite("v2", 1, "rollout: {auto: yes}"))
		if time.Sleep(2 * time.Minute); !f.Machine("n1").Holds("v2") {
			f.Error("a caller's key stopped the automatic rollout")
		}
		f.Check(retention.Sweep(f.Context(), f.Store, time.Now().Add(2*retention.Default)))
		if start("user:ann") == first {
			f.Error("the key has not expired with its run")
		}
	})
}

func TestALaterApplyWithNothingToChangeStillPassesAnOlderRun(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		f.Machine("n2").Edit("good")
		f.Push(fakefleet.NewSite("bad", 2, "rollout: {waves: [1], wave_wait: 10m}"))
		older := f.Start(&suilv1.StartRunRequest{})
		time.Sleep(2 * time.Minute)
		f.Push(fakefleet.NewSite("good", 2, ""))
		later := f.Start(&suilv1.StartRunRequest{Modules: []string{"motd"}, Targets: &suilv1.Selector{Nodes: []string{"n2"}}})
		wantEnd(f, f.Wait(later), "succeeded, 1 unchanged")
		wantEnd(f, f.Wait(older), "succeeded, 1 changed, 1 skipped")
	})
}
