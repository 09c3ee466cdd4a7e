package rollout

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// When the store refuses a run's records, as on a full disk, the server gives the run up:
//
//  1. It stops the run's work, and tells those who are watching why.
//  2. It waits until the store takes one small write, which marks the run as interrupted.
//  3. Each job tries its own write once more. If that still fails, the job is ended
//     with a short failure instead, so that no claim or run is left open.

// retryLimit is how long a write is repeated before its run is given up. An unreachable
// database does not count, since that passes by itself.
const retryLimit = 30 * time.Second

// retry repeats a write that the run cannot go on without. It gives the run up after
// retryLimit, or at the first failure if the run's work has been stopped.
func (r *activeRun) retry(ctx context.Context, try func() error) {
	var failingSince time.Time
	err := r.repeat(ctx, func() error {
		if failure := r.failure(); failure != nil { // The run must be marked first, or this write might start more nodes.
			return backoff.Permanent(failure)
		}
		err := try()
		switch {
		case err == nil || fault.CodeOf(err) == fault.Unavailable:
		case r.work.Err() != nil || !failingSince.IsZero() && time.Since(failingSince) >= retryLimit:
			return backoff.Permanent(err)
		case failingSince.IsZero():
			failingSince = time.Now()
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return
	}
	r.giveUp(ctx, err)
	if r.recordWhenPossible(ctx, r.interrupt) == nil {
		_ = try() // If it fails, endJob follows.
	}
}

// repeat calls try until it works, fails permanently, or ctx is done. It logs the first error.
func (r *activeRun) repeat(ctx context.Context, try func() error) error {
	logged := false
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() },
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 5 * time.Second}),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if !logged && r.failure() == nil {
				r.log.ErrorContext(ctx, "cannot record a run", "run", r.id, "error", fault.Text(err))
			}
			logged = true
		}))
	return err
}

// recordWhenPossible changes the progress of a run that is not over. It fails only if ctx is done.
func (r *activeRun) recordWhenPossible(ctx context.Context, write func(Tx, *storev1.Progress) error) error {
	return r.repeat(ctx, func() error {
		return r.store.Update(ctx, func(tx store.Tx) error {
			progress, err := store.Optional(tx.Progress(r.id))
			if progress == nil || progress.GetOver() {
				return err
			}
			return write(tx, progress)
		})
	})
}

// giveUp stops the work of a run that cannot be recorded, and ends its watches.
func (r *activeRun) giveUp(ctx context.Context, cause error) {
	r.Engine.mu.Lock()
	defer r.Engine.mu.Unlock()
	if r.unrecorded != nil {
		return
	}
	failure := fault.Precondition.Errorf("the run was stopped, because it cannot be recorded: %w", cause)
	if fault.HintOf(cause) == "" {
		failure = failure.Hint("once the store can be written again, `suilctl runs resume` goes on with an apply")
	}
	r.log.WarnContext(ctx, "run given up", "run", r.id, "error", fault.Text(cause))
	r.unrecorded = failure
	r.stopWork(failure)
	close(r.gaveUp)
	r.gaveUp = make(chan struct{})
}

// failure returns why the run was given up, if it was.
func (r *activeRun) failure() error {
	r.Engine.mu.Lock()
	defer r.Engine.mu.Unlock()
	return r.unrecorded
}

// interrupt records that the run was given up.
func (r *activeRun) interrupt(tx Tx, progress *storev1.Progress) error {
	pace.Stop(progress, suilv1.RunState_RUN_STATE_INTERRUPTED, route.Failure(0, r.failure()).GetMessage())
	progress.Canceled = true
	return stop(tx, progress)
}

// endJob ends a job of a run that was given up, unless the job has recorded its own end.
func (r *activeRun) endJob(ctx context.Context, job store.Job) {
	_ = r.recordWhenPossible(ctx, func(tx Tx, progress *storev1.Progress) error { // If the server stops first, the next one ends the run.
		if job.Kind != store.JobNode {
			progress.Prepared = true
			return r.interrupt(tx, progress)
		}
		node, err := tx.RunNode(r.id, job.Node)
		if err != nil || node.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_RUNNING {
			return err
		}
		report := orphanReport(node)
		report.Failure.Message = "its result is lost, so its state is unknown: " + route.Failure(0, r.failure()).GetMessage()
		return endOrphan(tx, node, report)
	})
}

// whileRecorded calls wait with a context that ends if the run is given up. It then returns the reason.
func (e *Engine) whileRecorded(ctx context.Context, id string, wait func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			e.mu.Lock()
			if r := e.runs[id]; r != nil && r.unrecorded != nil {
				cancel(r.unrecorded)
			}
			gaveUp := e.gaveUp
			e.mu.Unlock()
			select {
			case <-ctx.Done():
			case <-gaveUp:
			}
		}
	}()
	err := wait(ctx)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Watch is [history.Watch], except that it fails if this server gives the run up. The
// store cannot tell the watcher so.
func (e *Engine) Watch(ctx context.Context, name string, after int64, send func(*suilv1.Event) error) error {
	record, err := store.Get(ctx, e.store, func(r store.Reader) (*storev1.Run, error) { return history.Find(r, name) })
	if err != nil {
		return err
	}
	id := record.GetInfo().GetId()
	return e.whileRecorded(ctx, id, func(ctx context.Context) error { return history.Watch(ctx, e.store, id, after, send) })
}
