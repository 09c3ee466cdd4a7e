package rollout_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/schedule"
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
		resumed, err := f.Engine.Resume(f.Context(), "user:ann", &suilv1.ResumeRunRequest{RunId: halted.GetId(), Mode: apply})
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
		pauses := schedule.Scheduler{Store: f.Store, Library: f.Library}
		_, err := pauses.Pause(f.Context(), "user:bob", &suilv1.PauseNodesRequest{
			Targets: &suilv1.Selector{Nodes: []string{"n2"}}, Duration: durationpb.New(time.Hour), Reason: "a restore",
		})
		f.Check(err)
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
		if _, err := f.Engine.Start(f.Context(), "user:ann", &suilv1.StartRunRequest{Mode: plan}); !errors.Is(err, rollout.ErrStopping) {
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
		_, err := f.Engine.Start(f.Context(), "user:ann", &suilv1.StartRunRequest{Mode: plan, IdempotencyKey: "k"})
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
