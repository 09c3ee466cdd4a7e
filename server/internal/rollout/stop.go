package rollout

import (
	"context"
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// stopTopic is notified when a run is stopped or over.
func stopTopic(run string) string { return "stop " + run }

// Cancel starts no further node or operation of a run. It returns the run, which
// may still be ending. If the store refuses the write, the run is given up.
func (e *Engine) Cancel(ctx context.Context, actor, id string) (run *suilv1.Run, err error) {
	err = e.store.Update(ctx, func(tx store.Tx) error {
		progress, err := tx.Progress(id)
		if err != nil {
			return err
		}
		if !progress.GetOver() {
			pace.Stop(progress, suilv1.RunState_RUN_STATE_CANCELED, "canceled by "+actor)
			if !progress.GetCanceled() && progress.GetApply() {
				err = audit.Run(tx, actor, suilv1.AuditAction_AUDIT_ACTION_RUN_CANCELED, id, "")
			}
			progress.Canceled = true
			if err := errors.Join(err, stop(tx, progress)); err != nil {
				return err
			}
		}
		run, err = history.Get(tx, id)
		return err
	})
	e.mu.Lock()
	active := e.runs[id]
	e.mu.Unlock()
	if err == nil || active == nil || ctx.Err() != nil || fault.CodeOf(err) == fault.Unavailable {
		return run, err
	}
	active.giveUp(ctx, err)
	return store.Get(ctx, e.store, func(r store.Reader) (*suilv1.Run, error) { return history.Get(r, id) })
}

// stop puts the progress of runs that have been stopped, and ends those with
// no running node. All are put first, so that none takes a node from another.
func stop(tx Tx, runs ...*storev1.Progress) error {
	for _, progress := range runs {
		if err := errors.Join(tx.PutProgress(progress), tx.Notify(stopTopic(progress.GetRunId()))); err != nil {
			return err
		}
	}
	for _, progress := range runs {
		if err := advance(tx, progress.GetRunId()); err != nil {
			return err
		}
	}
	return nil
}

// Drain refuses new runs, starts no further node, and waits for the runs to end.
// The running nodes finish; if hurry is set, only their current operations do.
func (e *Engine) Drain(ctx context.Context, hurry bool) error {
	e.gate.Lock()
	e.draining = true
	e.gate.Unlock()

	active, err := store.Get(ctx, e.store, store.Reader.ActiveRuns)
	if err != nil || len(active) == 0 {
		return err
	}
	err = e.store.Update(ctx, func(tx store.Tx) (err error) {
		if active, err = tx.ActiveRuns(); err != nil {
			return err
		}
		for _, progress := range active {
			pace.Stop(progress, suilv1.RunState_RUN_STATE_INTERRUPTED, "the server was stopped")
			progress.Canceled = progress.GetCanceled() || hurry
		}
		return stop(tx, active...)
	})
	for _, progress := range active {
		if err == nil {
			err = e.whileRecorded(ctx, progress.GetRunId(), func(ctx context.Context) error {
				return e.followProgress(ctx, progress.GetRunId(), func(*storev1.Progress) {})
			})
		}
	}
	return err
}

// followProgress calls observe now and whenever a run is stopped, until it is over.
func (e *Engine) followProgress(ctx context.Context, id string, observe func(*storev1.Progress)) error {
	stopped, unsubscribe := e.store.Subscribe(stopTopic(id))
	defer unsubscribe()
	for {
		progress, err := store.Get(ctx, e.store, func(r store.Reader) (*storev1.Progress, error) { return r.Progress(id) })
		if err != nil {
			return err
		}
		observe(progress)
		if progress.GetOver() {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-stopped:
		}
	}
}
