package converge

import (
	"context"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// send applies a stage and decides its resources. It first stores the files that the stage will lose, what
// it will create and the refreshes that it will owe, so that no crash can come between a change and that record.
func (r *run) send(ctx context.Context, s *stage) error {
	if err := r.record.sensitive.learnNamed(ctx, r.observer, s.steps); err != nil {
		return err
	}
	if stale, err := r.keepOriginals(ctx, s); stale {
		s.resources.with(undecided, unchanged).reset()
		return nil
	} else if err != nil {
		s.resources.with(undecided).reset()
		return err
	}
	if stale, err := r.guard.admit(context.WithoutCancel(ctx), s); stale || err != nil {
		s.resources.with(undecided, unchanged).reset()
		return err
	}
	s.markTouched(true)
	if err := r.record.save(ctx, r.resources); err != nil {
		s.markTouched(false)
		r.guard.sent()
		r.skipUntried(s.resources)
		return err
	}

	r.reporter.enter(suilv1.Phase_PHASE_APPLYING)
	for _, step := range s.steps {
		if !step.isCheck() {
			r.operationsSent += len(step.operations)
		}
	}
	for _, res := range s.resources.with(undecided) {
		for _, w := range res.writes {
			r.written[w.Path] = true
		}
	}
	t := newTracker(s, r.resources, r.reporter)
	err := t.send(ctx, r.observer.client)
	r.guard.sent()
	r.approval.activity.add(t.ran)
	if err != nil {
		r.approval.activity.loseSight()
	}
	if s.changes.last != nil || s.waits {
		r.observer.forget()
	}

	retried := t.retried(s)
	for _, res := range retried {
		res.result, res.apart = result{}, true
	}
	r.skipUntried(s.resources.where(func(res *resource) bool { return !slices.Contains(retried, res) }))
	if err != nil {
		return r.guard.connectionLost(ctx, err)
	}
	return nil
}

func (s *stage) markTouched(touched bool) {
	for _, step := range s.steps {
		for _, res := range step.members {
			res.touched, res.beforeBoot = touched && !step.isCheck(), false
		}
	}
}

// skipUntried skips those of a stage's resources whose operations did not run,
// and those that matched but come after a failure.
func (r *run) skipUntried(staged resources) {
	inStage := setOf(staged)
	for res, blocker := range r.resources.withBlockers() {
		if inStage[res] && (res.is(undecided) || res.is(unchanged) && blocker != nil) {
			res.skip(blocker)
			r.reporter.finished(res)
		}
	}
}
