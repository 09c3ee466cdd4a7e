package rollout_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/testkit/fakefleet"
)

// failingStore refuses every write while err is set, and every step past a run's
// compiling, or every row with a change, if told to.
type failingStore struct {
	store.Store
	err                   atomic.Pointer[error]
	noNodes, noChangedRow bool
}

type failingTx struct {
	store.Tx
	of *failingStore
}

func (s *failingStore) Update(ctx context.Context, write func(store.Tx) error) error {
	if err := s.err.Load(); err != nil {
		return *err
	}
	return s.Store.Update(ctx, func(tx store.Tx) error { return write(failingTx{tx, s}) })
}

func (t failingTx) PutClaim(claim *storev1.Claim) error {
	if t.of.noNodes {
		return errors.New("a bad claim")
	}
	return t.Tx.PutClaim(claim)
}

func (t failingTx) PutRow(row *suilv1.ConvergenceRun) error {
	if t.of.noChangedRow && row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED {
		return errors.New("a bad row")
	}
	return t.Tx.PutRow(row)
}

// startOn starts an apply of two nodes in turn, and returns while the first is being changed.
func startOn(f *fakefleet.Fleet, s *failingStore) (id string) {
	s.Store, f.Store = f.Store, s
	f.Restart(nil)
	f.Push(fakefleet.NewSite("v1", 2, "rollout: {waves: [1]}"))
	id = f.Start(&suilv1.StartRunRequest{})
	time.Sleep(fakefleet.WriteTime / 2)
	return id
}

func watch(f *fakefleet.Fleet, id string) error {
	return f.Engine.Watch(f.Context(), id, 0, func(*suilv1.Event) error { return nil })
}

func wantNoClaims(f *fakefleet.Fleet) {
	f.Helper()
	if claims, err := store.Get(f.Context(), f.Store, store.Reader.Claims); err != nil || len(claims) > 0 {
		f.Errorf("the claims are %v, %v", claims, err)
	}
}

func TestAFullDiskFailsTheWatchAndTheRunEndsOnceThereIsRoom(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := new(failingStore)
		id := startOn(f, s)
		s.err.Store(new(error(syscall.ENOSPC)))
		filled := time.Now()
		if err := watch(f, id); !errors.Is(err, syscall.ENOSPC) || time.Since(filled) > 2*time.Minute {
			f.Errorf("after %v, the watch returned %v", time.Since(filled), err)
		}

		time.Sleep(time.Hour)
		s.err.Store(nil)
		run := f.Wait(id)
		if run.GetState() != suilv1.RunState_RUN_STATE_INTERRUPTED || !strings.Contains(run.GetMessage(), "no space") || f.Machine("n2").Holds("v1") {
			f.Errorf("the run ended as %v", run)
		}
		wantNoClaims(f)
		wantEnd(f, f.Apply(), "succeeded, 1 changed, 1 unchanged")
	})
}

func TestACancelThatCannotBeRecordedStillStopsTheRun(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := new(failingStore)
		id := startOn(f, s)
		s.err.Store(new(error(syscall.ENOSPC)))
		canceled := time.Now()
		_, err := f.Engine.Cancel(f.Context(), "user:ann", id)
		f.Check(err)
		if err := watch(f, id); !errors.Is(err, syscall.ENOSPC) || time.Since(canceled) > 0 {
			f.Errorf("after %v, the watch returned %v", time.Since(canceled), err)
		}
		s.err.Store(nil)
		if run := f.Wait(id); run.GetCounts().GetPending() != 1 {
			f.Errorf("the run ended as %v", run)
		}
		wantNoClaims(f)
	})
}

func TestAWriteThatNeverPassesEndsItsRun(t *testing.T) {
	for want, s := range map[string]*failingStore{
		"interrupted, 2 untried":           {noNodes: true},
		"interrupted, 1 failed, 1 untried": {noChangedRow: true},
	} {
		t.Run(want, func(t *testing.T) {
			fakefleet.Test(t, func(f *fakefleet.Fleet) {
				wantEnd(f, f.Wait(startOn(f, s)), want)
				wantNoClaims(f)
			})
		})
	}
}

func TestARunWaitsForAnUnreachableDatabase(t *testing.T) {
	fakefleet.Test(t, func(f *fakefleet.Fleet) {
		s := new(failingStore)
		id := startOn(f, s)
		s.err.Store(new(error(fault.Unavailable.Errorf("unreachable"))))
		time.AfterFunc(time.Hour, func() { s.err.Store(nil) })
		f.Check(watch(f, id))
	})
}
