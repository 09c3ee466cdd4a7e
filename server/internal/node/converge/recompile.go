package converge

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// maxPasses is how many catalogues one run applies at most.
const maxPasses = 4

// passes is what a run keeps of the catalogues that it applied before its current one.
type passes struct {
	count int
	// results holds those of the resources that changed, redacted.
	results []*suilv1.ResourceResult
	// applied holds the attributes with which each of those resources last changed.
	applied map[kind.ID]*suilv1.ValueMap
}

// recompile compiles the node again, if the run may have changed its facts or what its modules' probes
// answer. If that finds more work, it loads the new catalogue and returns true.
func (r *run) recompile(ctx context.Context) (more bool, _ error) {
	if !r.catalog.Collects && len(r.boot.ended) == 0 || slices.ContainsFunc(r.resources, unfinished) || !r.resources.some(changed) {
		return false, nil
	}
	c, err := r.job.Compile(ctx, r.approval.facts, r.observer.answer)
	if err != nil {
		return false, unverified(fmt.Errorf("compile again after the changes: %w", err))
	}
	if c.Redacted.GetDigest() == r.catalog.Redacted.GetDigest() {
		return false, nil
	}
	if err := r.forgetSpent(ctx, c); err != nil {
		return false, err
	}
	r.earlier.noteApplied(r.catalog, r.resources)
	forecast, err := r.forecastOf(ctx, c)
	i := slices.IndexFunc(forecast, unfinished)
	if i < 0 {
		return false, err
	}
	switch left := forecast[i]; {
	case r.job.Approved != nil && !r.catalog.Collects:
		return false, planAgain("the reboot altered the node's facts, and %s now needs a change too: a new plan is needed", left.id)
	case r.job.Approved != nil:
		return false, planAgain("the changes altered what the module %s collects, and %s now needs a change too: a new plan is needed", left.Module, left.id)
	case r.earlier.count+1 == maxPasses:
		return false, unverified(fault.Errorf("%s still needs a change after the node was compiled and applied %d times", left.id, maxPasses).
			Hint("what the module %s collects keeps changing: have it use only answers that settle", left.Module))
	}

	r.earlier.count++
	r.job.Store = changedStore{r.job.Store}
	for _, res := range r.resources.with(changed) {
		r.earlier.results = append(r.earlier.results, r.reporter.result(res))
	}
	if err := r.take(ctx, c); err != nil {
		return false, err
	}
	return true, nil
}

// forgetSpent forgets the repairs that the next catalogue lacks because they were made. They never left the
// data, so they are not to be listed. What Suil created stays in the record, since it can be pruned.
func (r *run) forgetSpent(ctx context.Context, next *catalog.Catalog) error {
	scope := scopeOf(next)
	for _, res := range r.resources.with(changed) {
		res.spent = !res.added && !scope.Declares(res.id)
	}
	return r.record.save(ctx, r.resources)
}

func unfinished(res *resource) bool { return !res.converged() }

// forecastOf plans a catalogue on the node as it is now. It leaves the run as it is.
func (r *run) forecastOf(ctx context.Context, c *catalog.Catalog) (resources, error) {
	trial := *r
	trial.reporter = &reporter{node: r.job.Node}
	if err := trial.load(ctx, c); err != nil {
		return nil, err
	}
	if err := trial.observe(ctx, trial.resources); err != nil {
		return nil, err
	}
	if err := trial.forecast(ctx); err != nil {
		return nil, err
	}
	return trial.resources, nil
}

func unverified(err error) error { return runError{err, suilv1.FailureReason_FAILURE_REASON_VERIFY} }

func (p *passes) noteApplied(c *catalog.Catalog, all resources) {
	if p.applied == nil {
		p.applied = make(map[kind.ID]*suilv1.ValueMap)
	}
	for i, declared := range c.Redacted.GetResources() {
		if all[i].is(changed) {
			p.applied[all[i].id] = &suilv1.ValueMap{Entries: declared.GetAttributes()}
		}
	}
}

// markApplied marks the resources that an earlier pass has applied as they are now declared.
func (p *passes) markApplied(c *catalog.Catalog, all resources) {
	for i, declared := range c.Redacted.GetResources() {
		if before := p.applied[all[i].id]; before != nil {
			all[i].applied = proto.Equal(before, &suilv1.ValueMap{Entries: declared.GetAttributes()})
		}
	}
}

// addTo puts the earlier passes' changes in the report of the last. Resources that
// the last catalogue no longer has come at the end.
func (p *passes) addTo(report *suilv1.Report) {
	if p.count == 0 {
		return
	}
	index := make(map[kind.ID]int)
	for i, result := range report.GetResources() {
		index[kind.IDOf(result.GetId())] = i
	}
	for _, earlier := range slices.Backward(p.results) {
		switch i, ok := index[kind.IDOf(earlier.GetId())]; {
		case !ok:
			index[kind.IDOf(earlier.GetId())] = len(report.GetResources())
			report.Resources = append(report.Resources, earlier)
		case report.Resources[i].GetOutcome() == unchanged, report.Resources[i].GetOutcome() == skipped:
			report.Resources[i] = earlier
		default:
			report.Resources[i].Changes = slices.Concat(earlier.GetChanges(), report.Resources[i].GetChanges())
			report.Resources[i].Takeovers = slices.Concat(earlier.GetTakeovers(), report.Resources[i].GetTakeovers())
		}
	}
	if report.GetFailure() == nil {
		report.Status = suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED
	}
}

// changedStore is the store of a later pass. The node has been changed, whatever that pass does.
type changedStore struct{ Store }

func (changedStore) SetChanged(context.Context, bool) error { return nil }
