package converge

import (
	"context"
	"errors"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// stage is a series of resources that are applied on one look at the node, in
// one stream of operations.
type stage struct {
	resources []*resource
	steps     []*step
	pending   *overlay
	// gates maps a resource's index to the steps that must succeed for it to
	// count as converged.
	gates map[int][]int
	// last is the latest resource that changes, and wide whether any has wide effects.
	last *resource
	wide bool
}

// nextStage observes and diffs the resources from r.next on, for as long as
// what it observed can be trusted.
func (r *run) nextStage(ctx context.Context) (*stage, error) {
	candidates := r.resources[r.next:r.horizon()]
	if err := firstError(context.Cause(ctx), r.observe(ctx, candidates)); err != nil {
		return nil, err
	}
	s := &stage{pending: newOverlay(), gates: make(map[int][]int)}
	blocked := r.blockers()
	for _, res := range candidates {
		if blocker := blocked.of(res); blocker != nil {
			r.results.skipAfter(res, blocker)
		} else if !s.vouchesFor(res, r) || !r.include(ctx, s, res) {
			break
		}
		if r.results.is(res.index, failed, skipped) {
			r.announce(res)
		}
		blocked.note(res, r.results)
		r.next++
	}
	return s, nil
}

// horizon returns where the next stage will probably end. Looking further would
// be wasted, and would run conditions over and over.
func (r *run) horizon() int {
	end := r.next + 1
	for ending := false; end < len(r.resources); end++ {
		previous := r.resources[end-1]
		if ending = ending || previous.endsStage; ending && !together(previous, r.resources[end]) {
			break
		}
	}
	return end
}

// blockers follows the failures among the resources decided so far.
func (r *run) blockers() blockers {
	blocked := make(blockers)
	for _, res := range r.resources[:r.next] {
		blocked.note(res, r.results)
	}
	return blocked
}

// together reports whether a change to one resource leaves what was observed of
// the next good enough to act on, as it does for two users or two packages.
func together(first, second *resource) bool {
	return first.id.Kind == second.id.Kind && !kind.IsAction(first.Desired)
}

// vouchesFor reports whether what was observed of a resource will still hold
// after the stage's changes so far.
func (s *stage) vouchesFor(res *resource, r *run) bool {
	switch {
	case s.last == nil:
		return true
	case slices.ContainsFunc(res.refreshers(), func(i int) bool { return r.results.is(i, undecided) }):
		return false
	case s.pending.outdates(res.probes, r.observer.answers(res.probes)) != nil:
		return false
	case kind.IsAction(res.desired) && s.pending.foretells(r.observer.answers(res.probes)):
		return false // The write may yet fail, and nothing would verify the decision.
	case together(s.last, res):
		return true
	}
	return !s.wide && !slices.ContainsFunc(res.probes, func(p probe) bool { return p.GetPath() == nil && p.GetOwner() == nil })
}

// include adds a resource to a stage, unless it had better wait for the next.
func (r *run) include(ctx context.Context, s *stage, res *resource) bool {
	diff, err := r.judge(res, r.results, s.pending)
	switch {
	case errors.Is(err, kind.ErrMissing) && s.last != nil:
		return false
	case err == nil && diff.Changed() && !r.permitted(res):
		err = errors.New("it now needs a change that the approved plan did not show")
	case err == nil:
		err = fetchContents(ctx, diff)
	}
	switch {
	case err != nil:
		r.results.set(res, failed, r.clean(err.Error()))
	case len(diff.Operations) == 0:
		r.results.set(res, unchanged, "")
		s.resources, s.gates[res.index] = append(s.resources, res), s.needs(res)
	default:
		return s.add(res, diff, r.guards(res, diff))
	}
	return true
}

// fetchContents opens each content once, so that a slow or failing download
// does not happen in the middle of a stream.
func fetchContents(ctx context.Context, diff kind.Diff) error {
	for _, open := range diff.Contents {
		content, err := open(ctx)
		if err != nil {
			return err
		}
		if err := content.Close(); err != nil {
			return err
		}
	}
	return nil
}

// needs returns the steps of this stage that must succeed before a resource's own.
func (s *stage) needs(res *resource) []int {
	var needs []int
	for _, i := range res.after {
		needs = append(needs, s.gates[i]...)
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// add adds a resource's operations, to an earlier step if they can be part of it.
func (s *stage) add(res *resource, diff kind.Diff, guarded bool) bool {
	next := newStep(res, diff, s.needs(res), guarded)
	gate := slices.Clone(next.needs)
	if earlier := s.writerOf(next); earlier >= 0 {
		next.needs = append(next.needs, earlier)
	}
	at := s.join(next)
	if at < 0 {
		// A transaction may bring or take away any package, so a second needs a new look.
		if next.transaction() != nil && s.last != nil {
			return false
		}
		at, s.steps = len(s.steps), append(s.steps, next)
	}
	// The step stands for all that it needs, but not for later ones that it was folded past.
	s.gates[res.index] = append(slices.DeleteFunc(gate, func(i int) bool { return i <= at }), at)
	s.resources = append(s.resources, res)
	if diff.Changed() {
		s.last, s.wide = res, s.wide || diff.Effect != kind.Narrow
		s.pending.add(res, diff.Operations)
	}
	return true
}

// writerOf returns the latest step that writes a file which next writes again, or -1.
func (s *stage) writerOf(next *step) int {
	for _, op := range next.operations {
		if path := op.GetChangePath().GetPath(); s.pending.texts[path] != nil {
			for i, earlier := range slices.Backward(s.steps) {
				if earlier.writeTo(path) != nil {
					return i
				}
			}
		}
	}
	return -1
}

// join makes next a part of an earlier step and returns that, or returns -1.
func (s *stage) join(next *step) int {
	last := len(s.steps) - 1
	if last >= 0 && (s.steps[last].joinSet(next) || s.steps[last].joinTransaction(next)) {
		s.steps[last].absorb(next, last)
		return last
	}
	at := s.writerOf(next)
	if at < 0 || !s.canOvertake(next, at) || !s.steps[at].joinWrite(next) {
		return -1
	}
	s.steps[at].absorb(next, at)
	return at
}

// canOvertake reports whether an edit may be made as early as the step at. It
// may pass other edits, as when a module takes turns between two files, but
// nothing that it has an edge from. Nor may it hold that step back.
func (s *stage) canOvertake(next *step, at int) bool {
	for _, between := range s.steps[at+1:] {
		for _, res := range between.members {
			if !kind.IsEdit(res.desired) || slices.Contains(next.members[0].Requires, res.index) {
				return false
			}
		}
	}
	return !slices.ContainsFunc(next.needs, func(i int) bool { return i < at && !slices.Contains(s.steps[at].needs, i) })
}

// isCheck reports whether an operation leaves the node as it is.
func isCheck(op *executorv1.Operation) bool { return op.GetCheck() != nil }
