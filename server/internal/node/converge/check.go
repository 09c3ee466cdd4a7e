package converge

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// waitedFrom is the time from which a check counts as having waited for something, such as cloud-init.
const waitedFrom = 250 * time.Millisecond

// errOvertaken says that the node changed while a check waited. The run has changed nothing, and starts again from its forecast.
var errOvertaken = errors.New("the node changed while a check waited")

// untilCurrent repeats work for as long as it is overtaken, which happens at most once for each check.
func untilCurrent(ctx context.Context, work func(context.Context) error) error {
	for {
		if err := work(ctx); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// noticeWaits observes the node again if a stage's checks have waited, and no change came before them.
// Quick ones are spared that, so that a run with nothing to change has all its checks in one exchange.
func (r *run) noticeWaits(ctx context.Context, s *stage) error {
	waited := s.resources.with(unchanged).where(func(res *resource) bool { return res.took.AsDuration() >= waitedFrom && !res.waited })
	if s.waits || len(waited) == 0 {
		return nil
	}
	for _, res := range waited {
		res.waited = true
	}
	probes := r.resources.probes()
	before := r.observer.seen.of(probes)
	r.observer.forget()
	err := r.observe(ctx, r.resources)
	if err != nil || slices.EqualFunc(before, r.observer.seen.of(probes), func(a, b *executorv1.Observation) bool { return proto.Equal(a, b) }) {
		return err
	}
	r.resources.reset()
	return errOvertaken
}

// trySettledChecks runs, in a plan, the checks that no change precedes: those would end in an
// apply as they do now. The resources after one that fails keep their forecast.
func (r *run) trySettledChecks(ctx context.Context) error {
	settled := r.resources
	if i := slices.IndexFunc(settled, func(res *resource) bool { return res.hasWork || res.is(knownAfterApply) }); i >= 0 {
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
	if err != nil {
		return err
	}
	return r.noticeWaits(ctx, stage)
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
