// Package rollout takes a run over many nodes from its request to its last event.
//
// A run's state lives in the store, and its steps are jobs that any server may take:
//
//  1. [Engine.Start] records the run and enqueues a job to prepare it (start.go).
//  2. That job compiles every node (prepare.go).
//  3. Each transaction that changes the run also advances it (advance.go): package
//     pace says which nodes may start, and each gets a ledger row and a job.
//  4. A node's job plans or applies, finishes the row, and advances the run (node.go).
//
// What a server holds in memory (active.go) only saves work.
package rollout

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// Router finds the way to a node of a revision. An error is a problem of the site.
type Router interface {
	Route(*revision.Revision, *site.Node) (route.Route, error)
}

// Options are what an Engine works with.
type Options struct {
	Store     store.Store
	Library   *revision.Library
	Routes    Router
	Downloads kind.Fetcher
	Log       *slog.Logger
	// Shared says that other servers take jobs from the store too.
	Shared bool
}

// Engine starts runs and does their jobs. It is safe for concurrent use.
type Engine struct {
	store     store.Store
	library   *revision.Library
	routes    Router
	downloads kind.Fetcher
	log       *slog.Logger
	shared    bool

	// Calls that start runs hold gate for reading, so that Drain misses no run.
	gate     sync.RWMutex
	draining bool

	lookups lookupCache

	mu        sync.Mutex
	runs      map[string]*activeRun
	followers sync.WaitGroup
}

// New returns an Engine. Its runs make no progress until Work is called.
func New(o Options) *Engine {
	return &Engine{
		store: o.Store, library: o.Library, routes: o.Routes, downloads: o.Downloads, log: o.Log, shared: o.Shared,
		runs: map[string]*activeRun{},
	}
}

// Work does the jobs of runs until ctx is done, which also interrupts the running ones.
func (e *Engine) Work(ctx context.Context) {
	defer e.followers.Wait()
	e.store.Work(ctx, func(job store.Job) {
		switch {
		case job.Kind == store.JobPrepare: // It changes no node, so an abandoned one can be done again.
			e.join(ctx, job.Run).prepare(ctx)
		case job.Kind == store.JobNode && job.Abandoned:
			e.retry(ctx, func() error {
				return e.store.Update(ctx, func(tx store.Tx) error { return abandon(tx, job) })
			})
		case job.Kind == store.JobNode:
			e.join(ctx, job.Run).runNode(ctx, job)
		case job.Kind == store.JobAdvance:
			e.retry(ctx, func() error {
				return e.store.Update(ctx, func(tx store.Tx) error { return advance(tx, job.Run) })
			})
		}
	})
}

// retry repeats a use of the store that a run cannot go on without, until it works
// or ctx is done.
func (e *Engine) retry(ctx context.Context, try func() error) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() }, // Each error is logged.
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 5 * time.Second}),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, wait time.Duration) {
			e.log.ErrorContext(ctx, "cannot record a run", "error", err, "retry_in", wait)
		}))
}
