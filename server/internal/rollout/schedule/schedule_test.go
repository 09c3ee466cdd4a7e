package schedule_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/durationpb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

// world is a store and its schedulers, on a fake clock. No job is done, so a run
// lasts until the test ends it.
type world struct {
	*testing.T
	*schedule.Scheduler
	stop func()
}

func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t}
		s, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
		w.check(err)
		defer s.Close()
		log := slog.New(slog.DiscardHandler)
		library := revision.NewLibrary(revision.Options{Store: s, OnCurrent: schedule.Follow, Log: log})
		defer library.Close()
		w.Scheduler = &schedule.Scheduler{
			Store: s, Library: library, Engine: rollout.New(rollout.Options{Store: s, Library: library, Log: log}),
			Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		}
		w.start()
		defer func() { w.stop() }()
		test(w)
	})
}

// start starts two schedulers, as two servers on one store would.
func (w *world) start() {
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	for range 2 {
		running.Go(func() { w.Scheduler.Run(ctx) })
	}
	w.stop = func() { cancel(); running.Wait() }
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// push makes a site current. Its nodes n0, n1 and so on have the given files.
func (w *world) push(common string, nodes ...string) (id string) {
	w.Helper()
	files := map[string]string{"data/common.yaml": common}
	for i, node := range nodes {
		files[fmt.Sprintf("data/nodes/n%d.yaml", i)] = node
	}
	snap, err := snapshot.FromMap(files)
	w.check(err)
	_, err = w.Library.Push(w.Context(), snap, nil, "user:ann")
	w.check(err)
	return snap.ID()
}

func (w *world) hold(hold *storev1.Hold, nodes ...string) {
	for _, node := range nodes {
		w.check(w.Store.Update(w.Context(), func(tx store.Tx) error {
			return machine.Update(tx, node, func(m *storev1.Machine) error { return machine.SetHold(tx, m, hold) })
		}))
	}
}

// wait lets time pass while runs go on, and pass while each ends within a second.
func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) pass(d time.Duration) {
	for range d / time.Second {
		w.check(rollout.Recover(w.Context(), w.Store))
		w.wait(time.Second)
	}
}

// runs returns every run, oldest first.
func (w *world) runs() []*storev1.Run {
	runs, err := store.Get(w.Context(), w.Store, func(r store.Reader) ([]*storev1.Run, error) {
		return r.Runs("", store.Page[string]{Limit: math.MaxInt})
	})
	w.check(err)
	// Ids do not follow the fake clock, which each test starts afresh.
	slices.SortStableFunc(runs, func(a, b *storev1.Run) int {
		return a.GetInfo().GetStartedAt().AsTime().Compare(b.GetInfo().GetStartedAt().AsTime())
	})
	return runs
}

// starts returns when each node's scheduled runs started, from a moment on.
func (w *world) starts(from time.Time) map[string][]time.Time {
	starts := map[string][]time.Time{}
	for _, run := range w.runs() {
		if info := run.GetInfo(); info.GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL && !info.GetStartedAt().AsTime().Before(from) {
			node := info.GetTargets().GetNodes()[0]
			starts[node] = append(starts[node], info.GetStartedAt().AsTime())
		}
	}
	return starts
}

func (w *world) started() string {
	return strings.Join(slices.Sorted(maps.Keys(w.starts(time.Time{}))), " ")
}

// busiest returns the most runs that started in any one minute.
func busiest(starts map[string][]time.Time) int {
	perMinute := map[time.Time]int{}
	for _, times := range starts {
		for _, at := range times {
			perMinute[at.Truncate(time.Minute)]++
		}
	}
	return slices.Max(slices.Collect(maps.Values(perMinute)))
}

func TestEachNodeRunsOnceAnIntervalAtItsOwnOffset(t *testing.T) {
	inWorld(t, func(w *world) {
		nodes := make([]string, 20)
		nodes[0] = "schedule: {interval: 10m}"
		w.push("schedule: {mode: enforce}", nodes...)
		w.pass(20 * time.Minute)
		w.push("schedule: {mode: audit}", nodes...) // A new revision moves no slot.
		w.pass(40 * time.Minute)

		starts := w.starts(time.Time{})
		for i := range nodes {
			interval, times := 30*time.Minute, starts[fmt.Sprint("n", i)]
			if i == 0 {
				interval = 10 * time.Minute
			}
			if len(times) != int(time.Hour/interval) || times[1].Sub(times[0]) != interval {
				t.Errorf("n%d ran at %v", i, times)
			}
		}
		if most := busiest(starts); most > 5 {
			t.Errorf("%d nodes ran in one minute", most)
		}
	})
}

func TestRestartSpreadsTheMissedRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.push("schedule: {interval: 24h}", make([]string, 20)...)
		w.wait(time.Second)
		w.stop()
		w.wait(72 * time.Hour)
		back := time.Now()
		w.start()
		w.pass(time.Hour)
		if starts := w.starts(back); len(starts) != 20 || busiest(starts) > 4 {
			t.Errorf("within an hour of the restart, nodes ran at %v", starts)
		}
	})
}

func TestRunsNeitherOverlapNorPileUp(t *testing.T) {
	inWorld(t, func(w *world) {
		w.push("schedule: {interval: 10s}", "")
		w.wait(5 * time.Minute)
		if runs := w.runs(); len(runs) != 1 {
			t.Fatalf("%d runs started beside the first", len(runs)-1)
		}
		w.pass(30 * time.Second)
		if runs := w.runs(); len(runs) != 4 {
			t.Errorf("three more intervals had %d runs", len(runs)-1)
		}
	})
}

func TestScheduleKeepsToParallelAndToLimits(t *testing.T) {
	inWorld(t, func(w *world) {
		const db = "labels: {tier: db}"
		common := "schedule: {interval: 1m, splay: 0s}\nrollout: {parallel: 3, limits: [{labels: {tier: db}, max: 1}]}"
		w.hold(&storev1.Hold{Revision: w.push(common, db, db, "", "", "")}, "n0", "n1", "n2", "n3", "n4")
		w.wait(80 * time.Second)
		if got := w.started(); got != "n0 n2 n3" {
			t.Errorf("%s started at once", got)
		}
		w.pass(10 * time.Second)
		if got := w.started(); got != "n0 n1 n2 n3 n4" {
			t.Errorf("%s had their turn", got)
		}
	})
}

func TestScheduleWaitsForAnOperatorsRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.push("schedule: {interval: 1m, splay: 0s}", "")
		w.check(w.Store.Update(w.Context(), func(tx store.Tx) error { return tx.PutClaim(&storev1.Claim{Node: "n0", RunId: "theirs"}) }))
		w.wait(90 * time.Second)
		if len(w.runs()) != 0 {
			t.Fatal("a scheduled run started on a node in use")
		}
		w.check(w.Store.Update(w.Context(), func(tx store.Tx) error { return tx.DeleteClaim("n0") }))
		if w.wait(5 * time.Second); len(w.runs()) != 1 {
			t.Error("the run that was put off did not follow")
		}
	})
}

func TestOnlyASettledNodeIsEnforcedAndAtItsOwnRevision(t *testing.T) {
	inWorld(t, func(w *world) {
		nodes := []string{"", "schedule: {mode: audit}", "schedule: {mode: monitor}", "", "", "", ""}
		held := w.push("schedule: {interval: 1m}", nodes...)
		current := w.push("schedule: {interval: 1m} # later", nodes[:6]...) // n6 has left.
		w.hold(&storev1.Hold{Revision: held, LookedUp: "facts"}, "n0", "n1", "n2", "n3", "n6")
		w.hold(&storev1.Hold{Revision: held, LookedUp: "facts", Suspended: suilv1.Enforcement_ENFORCEMENT_UNFINISHED_APPLY}, "n4")
		_, err := w.Pause(w.Context(), "user:ann", &suilv1.PauseNodesRequest{
			Targets: &suilv1.Selector{Nodes: []string{"n3"}}, Duration: durationpb.New(61 * time.Second), Reason: "repairs",
		})
		w.check(err)
		w.pass(2 * time.Minute)

		got := map[string]string{}
		words := strings.NewReplacer("RUN_MODE_", "", held, "held", current, "current")
		for _, run := range w.runs() {
			got[run.GetInfo().GetTargets().GetNodes()[0]] += words.Replace(fmt.Sprintf("%s %s %s;", run.GetInfo().GetMode(), run.GetInfo().GetRevision(), run.GetLookedUp()))
		}
		const enforced, audited, compared = "APPLY held facts;", "PLAN held facts;", "PLAN current ;"
		want := map[string]string{
			"n0": enforced + enforced,
			"n1": audited + audited,
			"n2": audited + audited,
			"n3": audited + enforced, // Its pause runs out.
			"n4": compared + compared,
			"n5": compared + compared, // It has never had an apply.
		}
		if !maps.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})
}

func TestEachNewRevisionRollsOutOnceAndStopsTheLast(t *testing.T) {
	inWorld(t, func(w *world) {
		nodes := []string{"", "schedule: {mode: monitor, interval: 999h}", "schedule: {mode: audit, interval: 999h}"}
		var want []string
		for _, common := range []string{"rollout: {auto: yes}", "rollout: {auto: yes} # next", "rollout: {auto: yes}"} {
			want = append(want, w.push(common, nodes...)+" event:revision 2 stopped")
			w.wait(time.Minute)
		}
		w.push("", nodes...)
		w.wait(time.Minute)

		var got []string
		for _, record := range w.runs() {
			run, err := store.Get(w.Context(), w.Store, func(r store.Reader) (*suilv1.Run, error) { return history.Describe(r, record) })
			w.check(err)
			line := fmt.Sprint(run.GetRevision(), " ", run.GetTriggeredBy(), " ", run.GetCounts().GetTotal())
			if strings.Contains(run.GetMessage(), "became current") {
				line += " stopped"
			}
			got = append(got, line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})
}
