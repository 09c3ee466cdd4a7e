package rollout

import (
	"context"
	"errors"
	"fmt"
	"sync"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// activeRun is what the jobs of one run share on one server. All of it can be
// rebuilt from the store.
type activeRun struct {
	*Engine
	id string
	// work is done once the run's work on nodes must stop. Its records are still written.
	work     context.Context
	stopWork context.CancelCauseFunc
	// unrecorded is why the run was given up, if it was. Engine.mu guards it.
	unrecorded error

	mu     sync.Mutex
	source *source
	warm   map[string]warmStart // by node
	// queues has a place for each node that the run's hooks borrow: see enterQueue.
	queues map[string]chan struct{}
}

// warmStart is what preparing a run leaves for the job of one of its first nodes,
// so that the job need not connect or compile again.
type warmStart struct {
	session *converge.Session // open, if the node was probed
	catalog *catalog.Catalog
}

// join returns a run's shared state, which lasts until the run is over.
func (e *Engine) join(ctx context.Context, id string) *activeRun {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r := e.runs[id]; r != nil {
		return r
	}
	work, stopWork := context.WithCancelCause(ctx)
	r := &activeRun{Engine: e, id: id, work: work, stopWork: stopWork, warm: map[string]warmStart{}, queues: map[string]chan struct{}{}}
	e.runs[id] = r
	e.followers.Go(func() {
		defer r.leave()
		defer stopWork(nil)
		_ = r.repeat(ctx, func() error { // It fails only if ctx is done.
			err := e.followProgress(ctx, id, func(p *storev1.Progress) {
				if p.GetCanceled() || !p.GetPrepared() && p.GetEnding() != suilv1.RunState_RUN_STATE_UNSPECIFIED {
					stopWork(errors.New(p.GetReason()))
				}
				if counts := p.GetCounts(); p.GetOver() {
					state := enumword.Of(pace.FinalState(p))
					e.log.InfoContext(ctx, "run finished", "run", id, "state", state, "reason", p.GetReason(), "changed", counts.GetChanged(),
						"failed", counts.GetFailed(), "unreachable", counts.GetUnreachable(), "untried", counts.GetPending())
				}
			})
			if errors.Is(err, store.ErrNotFound) { // The run has ended, and expired.
				return nil
			}
			return err
		})
	})
	e.followers.Go(func() {
		// A run can be given up while it has no job that would record that.
		if <-work.Done(); r.failure() != nil {
			_ = r.recordWhenPossible(ctx, r.interrupt)
		}
	})
	return r
}

func (r *activeRun) leave() {
	r.Engine.mu.Lock()
	delete(r.runs, r.id)
	r.Engine.mu.Unlock()

	r.mu.Lock()
	defer r.mu.Unlock()
	var closing sync.WaitGroup
	for _, warm := range r.warm {
		closing.Go(warm.close)
	}
	closing.Wait()
}

func (h warmStart) close() {
	if h.session != nil {
		h.session.Conn.Close()
	}
}

func (r *activeRun) keepWarmStart(node string, warm warmStart) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warm[node] = warm
}

func (r *activeRun) takeWarmStart(node string) warmStart {
	r.mu.Lock()
	defer r.mu.Unlock()
	warm := r.warm[node]
	delete(r.warm, node)
	return warm
}

// preparedSource returns the source of a run that has been prepared.
func (r *activeRun) preparedSource(ctx context.Context) (_ *source, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.source == nil {
		r.source, err = r.readSource(ctx)
	}
	return r.source, err
}

// connectFailure says why a node did not answer.
func connectFailure(ctx context.Context, err error) *suilv1.Failure {
	if ctx.Err() != nil {
		return route.Failure(suilv1.FailureReason_FAILURE_REASON_INTERRUPTED, fmt.Errorf("the run was stopped: %w", context.Cause(ctx)))
	}
	return route.Failure(suilv1.FailureReason_FAILURE_REASON_UNREACHABLE, err)
}

func (r *activeRun) knownFacts(ctx context.Context, node string) (*suilv1.Facts, error) {
	return store.Optional(store.Get(ctx, r.store, func(reader store.Reader) (*suilv1.Facts, error) { return reader.Facts(node) }))
}
