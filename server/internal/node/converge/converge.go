// Package converge runs one node: it observes, diffs, applies, guards and
// verifies. It owns order, refresh and failure for every kind of resource; a
// kind knows only its own attributes.
//
// Plan and Apply, in this file, are the whole run. Each step has a file of its own.
package converge

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// Job is one node's part in a run.
type Job struct {
	Node string
	// Dial is called at the start, and again if the connection is lost. Every
	// session that it returns is closed before Plan or Apply returns.
	Dial Dialer
	// Expected, if set, is the catalogue that Compile will probably return. Its
	// resources are observed in the same round trip as the facts.
	Expected *catalog.Catalog
	// Compile returns the node's catalogue, given its fresh facts.
	Compile   func(context.Context, *suilv1.Facts, Prober) (*catalog.Catalog, error)
	Store     Store
	Downloads kind.Fetcher
	// Emit hears of progress. It is never called concurrently.
	Emit func(*suilv1.Event)
	// Approved, if set, is the node's report in the plan that binds an apply.
	Approved *suilv1.Report
}

// Store keeps what one node's runs leave behind. A write is durable when it returns.
type Store interface {
	SaveCatalog(context.Context, *suilv1.Catalog) error
	// Memory returns the zero value for a node never applied to.
	Memory(context.Context) (Memory, error)
	SaveMemory(context.Context, Memory) error
}

// Plan reports what Apply would change. It sends no operation.
func Plan(ctx context.Context, job Job) *suilv1.Report {
	r := newRun(job)
	if err := r.dial(ctx, true); err != nil {
		return r.report(ctx, err)
	}
	defer r.Conn.Close()
	err := r.collect(ctx)
	if err == nil {
		r.results = r.forecast()
		r.announce(r.resources...)
	}
	return r.report(ctx, err)
}

// Apply brings the node to the state that its catalogue describes. When ctx
// ends, the operation in hand ends too, and no more start.
func Apply(ctx context.Context, job Job) *suilv1.Report {
	r := newRun(job)
	if err := r.dial(ctx, false); err != nil {
		return r.report(ctx, err)
	}
	defer r.Conn.Close()
	return r.report(ctx, r.apply(ctx))
}

// apply returns an error for what ends the whole run. The failure of one
// resource is in its result, and the others go on.
func (r *run) apply(ctx context.Context) error {
	if err := r.collect(ctx); err != nil {
		return err
	}
	if err := r.bind(r.forecast()); err != nil {
		return err
	}

	var err error
	for r.next < len(r.resources) && err == nil {
		err = r.applyStage(ctx)
	}

	// However far the stages got, the node must stay reachable and no refresh
	// may be forgotten.
	always := context.WithoutCancel(ctx)
	r.skipRemaining()
	if err := firstError(err, r.settleGuard(always), r.rememberOutcome(always)); err != nil {
		return err
	}
	return r.verify(ctx)
}

// applyStage applies as many resources as one look at the node can vouch for.
func (r *run) applyStage(ctx context.Context) error {
	stage, err := r.nextStage(ctx)
	if err != nil || len(stage.steps) == 0 {
		return err
	}
	if err := r.rememberBefore(ctx, stage); err != nil {
		return err
	}
	if err := r.send(ctx, stage); err != nil {
		return err
	}
	return firstError(r.settleGuard(context.WithoutCancel(ctx)), context.Cause(ctx))
}
