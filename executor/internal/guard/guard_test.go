package guard

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// changed returns a guard over two files and a reload, and a function that
// lets time pass and checks whether they have been undone.
func changed(t *testing.T) (g *Guard, after func(d time.Duration, undone bool)) {
	t.Helper()
	var mu sync.Mutex // The guard's timer runs the steps.
	var ran []string
	step := func(name string, err error) Step {
		return func(context.Context) error {
			mu.Lock()
			defer mu.Unlock()
			ran = append(ran, name)
			return err
		}
	}
	g = new(Guard)
	g.Lock()
	g.SetRevive(step("revive", nil))
	g.Journal(1, false).Add(step("first", nil))
	g.Journal(2, true).AddReload(step("reload", nil))
	g.Journal(3, true).Add(step("second", errors.New("stuck")))
	g.Unlock()
	return g, func(d time.Duration, undone bool) {
		t.Helper()
		time.Sleep(d)
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		var want []string
		if undone {
			want = []string{"second", "first", "reload", "revive"}
		}
		if !slices.Equal(ran, want) {
			t.Fatalf("ran %v, want %v", ran, want)
		}
	}
}

func TestSilenceUndoesEverythingAndThenReloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, after := changed(t)
		after(Grace-time.Second, false)
		after(time.Second, true)
		if outcome := g.Settle(t.Context(), []uint32{1, 2, 3}, nil); !outcome.Expired || len(outcome.Failures) != 1 {
			t.Errorf("a late Settle is told %+v", outcome)
		}
	})
}

func TestKeptChangesStay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, after := changed(t)
		g.Settle(t.Context(), []uint32{1, 2, 3}, nil)
		g.Abandon(t.Context())
		after(time.Hour, false)
	})
}

func TestTheTimerRestartsAfterEachOperation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, after := changed(t)
		after(Grace-time.Second, false)
		g.Lock()
		g.Unlock() //nolint:staticcheck // An operation that takes no time.
		after(Grace-time.Second, false)
		after(time.Second, true)
	})
}

func TestWaitingStopsTheTimerUntilTheNextUrgentChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, after := changed(t)
		g.Settle(t.Context(), nil, nil)
		g.Lock()
		g.Journal(4, false)
		g.Unlock()
		after(time.Hour, false)
		g.Lock()
		g.Journal(5, true)
		g.Unlock()
		after(Grace, true)
	})
}
