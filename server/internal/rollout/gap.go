package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// A store that is rolled back together with its servers' state folders has lost all trace of its later rollouts.
// It looks just like one whose servers were down: the time when it was last served lies in the past.
// So after such a gap, only the machines can tell whether their holds are still true.

const (
	// heartbeat is how often a store is told that it is served.
	heartbeat = 30 * time.Second
	// longestRestart is the longest time without that which is no gap.
	longestRestart = 5 * time.Minute
)

// witness is what one server has seen of the store's heartbeat. While it keeps looking,
// it can tell a store that was only out of reach, or full, from one that was rolled back.
type witness struct {
	mu sync.Mutex
	// lookedAt is when it last tried to look, and seen the heartbeat that it last found.
	lookedAt, seen time.Time
}

// look forgets what the server saw before a long pause, since a snapshot may have brought its memory back too.
func (w *witness) look(now time.Time) {
	if now.Sub(w.lookedAt).Abs() > longestRestart {
		w.seen = time.Time{}
	}
	w.lookedAt = now
}

// findsGap reports whether a store with this heartbeat, which may be nil, may have lost what came after it.
func (w *witness) findsGap(served *timestamppb.Timestamp) bool {
	switch {
	case served == nil:
		return false
	case w.seen.IsZero():
		return w.lookedAt.Sub(served.AsTime()).Abs() > longestRestart
	}
	return served.AsTime().Before(w.seen)
}

// findsFresh reports whether a heartbeat needs nothing done. It may be from a server whose clock is ahead.
func (w *witness) findsFresh(served *timestamppb.Timestamp) bool {
	return w.lookedAt.Sub(served.AsTime()) < heartbeat && !w.findsGap(served)
}

// Heartbeat notes that the store is served. A server must call it before it works, and often from then on.
// After a gap it makes every hold unconfirmed, and stops the rollouts that were under way.
func (e *Engine) Heartbeat(ctx context.Context) error {
	w := &e.witness
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now().Round(0) // The monotonic clock stands still while a machine is suspended.
	w.look(now)

	calendar, err := store.Optional(store.Get(ctx, e.store, store.Reader.Calendar))
	var gap bool
	if err == nil && !w.findsFresh(calendar.GetServedAt()) {
		err = e.store.Update(ctx, func(tx store.Tx) (err error) {
			calendar, err = store.Optional(tx.Calendar())
			if gap = w.findsGap(calendar.GetServedAt()); err != nil || w.findsFresh(calendar.GetServedAt()) {
				return err // Another server may have come first.
			}
			calendar = cmp.Or(calendar, &storev1.Calendar{})
			if calendar.ServedAt = timestamppb.New(now); gap {
				return afterGap(tx, calendar)
			}
			return tx.PutCalendar(calendar)
		})
	}
	if err != nil {
		return err
	}
	if w.seen = calendar.GetServedAt().AsTime(); gap {
		e.log.WarnContext(ctx, "the store was not served for a while, or was rolled back: each node is audited before it is repaired again",
			"hint", "if it was rolled back, run `suild restore` without a file, which also suspends its tokens")
	}
	return nil
}

func afterGap(tx store.Tx, calendar *storev1.Calendar) error {
	calendar.RolloutOwed = false
	active, err := tx.ActiveRuns()
	if err != nil {
		return err
	}
	for _, progress := range active {
		pace.Stop(progress, suilv1.RunState_RUN_STATE_INTERRUPTED, "the servers were down, or the store was rolled back")
		progress.Canceled = true
	}
	return errors.Join(tx.PutCalendar(calendar), machine.UnconfirmAll(tx, calendar.GetServedAt().AsTime()), stop(tx, active...))
}

// findsHold reports whether an audit of a hold shows no sign of a later rollout. Work that only time
// has brought is no such sign, even a certificate that expired meanwhile.
func findsHold(report *suilv1.Report) bool {
	return report.GetFailure() == nil && !slices.ContainsFunc(report.GetResources(), mayHaveMovedOn)
}

func mayHaveMovedOn(result *suilv1.ResourceResult) bool {
	switch result.GetCause() {
	case suilv1.ChangeCause_CHANGE_CAUSE_UPGRADE, suilv1.ChangeCause_CHANGE_CAUSE_RENEWAL,
		suilv1.ChangeCause_CHANGE_CAUSE_REFRESH, suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH:
		return false
	case suilv1.ChangeCause_CHANGE_CAUSE_UNSPECIFIED:
		// One that only waits for other work has no notes. One that could not be compared has a note that says why.
		return result.GetOutcome() == suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY && len(result.GetNotes()) > 0
	}
	return true
}
