// Package rollout takes a run over many nodes from its request to its last event.
//
// A run's state lives in the store, and its steps are jobs that any server may take:
//
//  1. [Engine.Start] records the run and enqueues a job to prepare it (start.go).
//  2. That job compiles every node (prepare.go).
//  3. Each transaction that changes the run also advances it (advance.go): package
//     pace says which nodes may start, and each gets a ledger row and a job.
//  4. A node's job plans or applies, finishes the row, and advances the run (node.go).
//     Around its changes it runs the site's hooks (hooks.go), for which it borrows other nodes (borrow.go).
//
// A run's sort says where its catalogues come from (sort.go): the site, a hold, a task
// (task.go), or a command or a fetch (adhoc.go).
//
// The server's policy is checked throughout (policy.go), and may want a plan approved first (approval.go).
//
// What a server holds in memory (active.go) only saves work, a password aside (password.go). A run whose records the
// store refuses is given up (retry.go), and what a dead server left is ended by the next (recover.go).
package rollout

import (
	"context"
	"log/slog"
	"sync"

	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/secret"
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
	// StoreKey returns the key that is kept outside the store.
	StoreKey func(context.Context) (*secret.StoreKey, error)
}

// Engine starts runs and does their jobs. It is safe for concurrent use.
type Engine struct {
	store     store.Store
	library   *revision.Library
	routes    Router
	downloads kind.Fetcher
	log       *slog.Logger
	shared    bool
	storeKey  func(context.Context) (*secret.StoreKey, error)

	// Calls that start runs hold gate for reading, so that Drain misses no run.
	gate     sync.RWMutex
	draining bool

	witness witness

	lookups lookupCache
	// passwords maps a run's id to its *route.FirstContact, until this server joins the run.
	passwords sync.Map

	mu        sync.Mutex
	runs      map[string]*activeRun
	followers sync.WaitGroup
	gaveUp    chan struct{} // is closed and replaced whenever a run is given up
}

// New returns an Engine. Its runs make no progress until Work is called.
func New(o Options) *Engine {
	return &Engine{
		store: o.Store, library: o.Library, routes: o.Routes, downloads: o.Downloads, log: o.Log, shared: o.Shared,
		storeKey: o.StoreKey, runs: map[string]*activeRun{}, gaveUp: make(chan struct{}),
	}
}

// Work does the jobs of runs until ctx is done, which also interrupts the running ones.
func (e *Engine) Work(ctx context.Context) {
	defer e.followers.Wait()
	e.store.Work(ctx, func(job store.Job) {
		r := e.joinWithPassword(ctx, job.Run)
		switch {
		case job.Kind == store.JobPrepare: // It changes no node, so an abandoned one can be done again.
			r.prepare(ctx)
		case job.Kind == store.JobNode && job.Abandoned:
			r.retry(ctx, func() error {
				return e.store.Update(ctx, func(tx store.Tx) error { return abandon(tx, job) })
			})
		case job.Kind == store.JobNode:
			r.begin(ctx, job)
			r.runNode(ctx, job)
		case job.Kind == store.JobAdvance:
			r.retry(ctx, func() error {
				return e.store.Update(ctx, func(tx store.Tx) error { return advance(tx, job.Run) })
			})
		}
		if r.failure() != nil {
			r.endJob(ctx, job)
		}
	})
}

// StoreKey returns the key that seals what is withheld from reports.
func (e *Engine) StoreKey(ctx context.Context) (*secret.StoreKey, error) { return e.storeKey(ctx) }
