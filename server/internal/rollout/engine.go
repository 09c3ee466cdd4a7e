// Package rollout takes a run from its request to its last event.
//
// A run's state lives in the store. Start records it and enqueues a job to
// compile it (prepare.go). From then on, each transaction that changes a run
// also advances it (advance.go): package pace decides which nodes start, and a
// job is enqueued for each (node.go). Watchers follow the store. What a server
// holds in memory (run.go) only saves work.
//
// An error that is the caller's fault is a gRPC status, or a problem of the site.
package rollout

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/revision/recent"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/store"
)

// Options are what an Engine works with.
type Options struct {
	Store     store.Store
	Library   *revision.Library
	Fleet     *route.Fleet
	Downloads kind.Fetcher
	Log       *slog.Logger
	// Shared says that other servers take jobs from the store too.
	Shared bool
}

// Engine starts runs and does their jobs. It is safe for concurrent use.
type Engine struct {
	store     store.Store
	library   *revision.Library
	fleet     *route.Fleet
	downloads kind.Fetcher
	log       *slog.Logger
	shared    bool

	// gate is shared by the calls that start runs, so that Drain misses none.
	gate     sync.RWMutex
	draining bool

	editions *recent.Cache[editionKey, edition]
	lender   lender

	mu        sync.Mutex
	runs      map[string]*run
	followers sync.WaitGroup
}

// New returns an Engine. Its runs go nowhere until Work is called.
func New(o Options) *Engine {
	return &Engine{
		store: o.Store, library: o.Library, fleet: o.Fleet, downloads: o.Downloads, log: o.Log, shared: o.Shared,
		editions: recent.New[editionKey, edition](keptEditions), runs: map[string]*run{},
	}
}

// Work does the jobs of runs until ctx is done, which cuts short those in hand.
func (e *Engine) Work(ctx context.Context) {
	defer e.followers.Wait()
	e.store.Work(ctx, func(job store.Job) {
		switch {
		case job.Kind == store.JobPrepare: // It changes no node, so it can be done again.
			e.join(ctx, job.Run).prepare(ctx)
		case job.Kind == store.JobNode && job.Abandoned:
			e.insist(ctx, func() error {
				return e.store.Update(ctx, func(tx store.Tx) error { return abandon(tx, job) })
			})
		case job.Kind == store.JobNode:
			e.join(ctx, job.Run).visit(ctx, job)
		case job.Kind == store.JobAdvance:
			e.insist(ctx, func() error {
				return e.store.Update(ctx, func(tx store.Tx) error { return advance(tx, job.Run) })
			})
		}
	})
}

// insist repeats a use of the store that a run cannot go on without, such as
// one that failed on a full disk, until it works or ctx is done.
func (e *Engine) insist(ctx context.Context, try func() error) {
	for pause := time.Second; ; pause = min(2*pause, 5*time.Second) {
		err := try()
		if err == nil || ctx.Err() != nil {
			return
		}
		e.log.ErrorContext(ctx, "cannot record a run", "error", err, "retry_in", pause)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// contain returns a panic in work as an error, so that one node cannot take the
// others with it. The panic's value may hold a secret, so only its type is told.
func (e *Engine) contain(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			e.log.Error("panic", "type", fmt.Sprintf("%T", p), "stack", string(debug.Stack()))
			err = fault.Errorf("a fault in Suil stopped the work (%T)", p).Hint("the server's log has the place")
		}
	}()
	return work()
}
