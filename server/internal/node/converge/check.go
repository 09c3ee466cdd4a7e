package converge

import (
	"context"
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

// tryChecks runs, in a plan, the checks and validators whose verdict can be known
// ahead. The resources after one that fails keep their forecast.
func (r *run) tryChecks(ctx context.Context) error {
	if err := r.trySettledChecks(ctx); err != nil {
		return err
	}
	return r.runTrials(ctx)
}

// trySettledChecks runs the checks that no change precedes: those would end in an apply as they do now.
func (r *run) trySettledChecks(ctx context.Context) error {
	settled := r.resources
	if i := slices.IndexFunc(settled, func(res *resource) bool { return res.is(wouldChange, knownAfterApply) }); i >= 0 {
		settled = settled[:i]
	}
	if !slices.ContainsFunc(settled, func(res *resource) bool { return kind.IsCheck(res.Desired) }) {
		return nil
	}
	// These fail only at the end of an apply, so they keep no check from running.
	ineffective := settled.with(failed).where(isIneffective)
	settled.reset()
	stage := r.planner.nextStage(r.resources, settled, func(*resource, kind.Diff) error { return nil })
	err := newTracker(stage, r.resources, r.reporter).send(ctx, r.observer.client)
	for res, blocker := range settled.withBlockers() {
		if res.is(undecided) {
			res.skip(blocker)
		}
	}
	for _, res := range ineffective.with(unchanged) {
		res.fail(res.ineffective)
	}
	return err
}

// postponeChecks ends a plan by marking the checks that it has not seen to pass. Until
// then they count as unchanged, since they can affect nothing that comes after them.
func (r *run) postponeChecks() {
	for _, res := range r.resources.with(unchanged) {
		if !kind.IsCheck(res.Desired) || res.took != nil || res.rehearsed {
			continue
		}
		if diff, _ := r.planner.diff(res, kind.Input{}, new(pending)); len(diff.Operations) > 0 { // Otherwise the forecast has judged it.
			res.set(knownAfterApply, "a change comes before it")
		}
	}
}
