package converge

import (
	"errors"
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

// stage is adjacent resources that are applied on one observation of the node,
// in one stream of operations. For example, a package ends a stage, since it
// can change anything, while any number of files fit in one.
type stage struct {
	resources resources
	steps     []*step
	changes   *pending
	// gates holds the steps that must succeed for a resource to count as converged.
	gates map[*resource][]*step
	// waits says that it ends with a check that follows a change. The node may go on changing until that passes.
	waits bool
}

// nextStage plans the window's resources, up to the first that needs a new
// observation. It decides those that need no operation. One that veto refuses fails.
func (p *planner) nextStage(all, window resources, veto func(*resource, kind.Diff) error) *stage {
	s := &stage{changes: newPending(), gates: make(map[*resource][]*step)}
	for res, blocker := range all[:window[len(window)-1].index+1].withBlockers() {
		switch {
		case !res.is(undecided):
			continue
		case blocker != nil:
			res.skip(blocker)
		case s.waits && !kind.IsCheck(res.Desired), !p.include(s, res, veto):
			res.result = result{}
			return s
		}
		if kind.IsCheck(res.Desired) && res.is(undecided) {
			s.waits = s.changes.last != nil || slices.ContainsFunc(all, func(other *resource) bool { return other.touched })
		}
		if s.resources = append(s.resources, res); s.reboots() {
			break
		}
	}
	return s
}

// reboots reports whether the stage reboots the node. It then has no other step.
func (s *stage) reboots() bool { return len(s.steps) > 0 && s.steps[0].reboot != nil }

// include plans a resource in a stage, or reports that it must wait for the next.
func (p *planner) include(s *stage, res *resource, veto func(*resource, kind.Diff) error) bool {
	if s.changes.delays(res, p.seen) || kind.Reboots(res.Desired) && len(s.steps) > 0 {
		return false
	}
	diff, err := p.assess(res, s.changes)
	if len(diff.Operations) > 0 && !kind.IsCheck(res.Desired) && len(s.steps) > 0 && s.steps[len(s.steps)-1].isCheck() {
		return false // The node may change while that check waits.
	}
	if errors.Is(err, kind.ErrMissing) && s.changes.last != nil {
		return false // This stage may bring what is missing.
	}
	if err == nil {
		if res.made == nil { // Otherwise it was reopened, and its first change counts too.
			res.footprints = nil
		}
		res.footprints = append(res.footprints, p.footprint(res, diff, s.changes))
		err = veto(res, diff)
	}
	switch {
	case err != nil:
		res.fail(err)
	case len(diff.Operations) == 0:
		res.set(unchanged, "")
		s.gates[res] = s.prerequisites(res)
	default:
		return s.add(res, diff, p.riskOf(res, diff))
	}
	return true
}

// prerequisites returns the steps that must succeed before a resource's own, in order.
func (s *stage) prerequisites(res *resource) (steps []*step) {
	for _, earlier := range res.after {
		steps = append(steps, s.gates[earlier]...)
	}
	slices.SortFunc(steps, func(a, b *step) int { return a.position - b.position })
	return slices.Compact(steps)
}

// add puts a resource's operations in an earlier step if it can, and else in a
// new one. It refuses a batch that would follow a change, since a batch may
// affect any resource of its kind and so needs a fresh observation.
func (s *stage) add(res *resource, diff kind.Diff, r risk) bool {
	prerequisites := s.prerequisites(res)
	next := newStep(res, diff, len(s.steps), slices.Clone(prerequisites), r)
	writer := s.writerOf(next)
	if writer != nil {
		next.needs = append(next.needs, writer)
	}

	host := s.join(next, writer)
	switch {
	case host != nil:
		host.absorb(next)
	case next.isBatch() && s.changes.last != nil, !s.mixesWith(next):
		return false
	default:
		host, s.steps = next, append(s.steps, next)
	}
	// The host succeeds only if the prerequisites before it did. Those after it must be kept.
	s.gates[res] = append(slices.DeleteFunc(prerequisites, func(p *step) bool { return !host.before(p) }), host)
	if diff.Changed() {
		s.changes.add(res, diff)
	}
	return true
}

// writerOf returns the latest step that writes a file which next writes again, or nil.
func (s *stage) writerOf(next *step) *step {
	for _, op := range next.operations {
		if path := op.GetChangePath().GetPath(); s.changes.texts[path] != nil {
			for _, earlier := range slices.Backward(s.steps) {
				if earlier.writeTo(path) != nil {
					return earlier
				}
			}
		}
	}
	return nil
}

// join merges next's operations into an earlier step and returns that step, or returns nil.
func (s *stage) join(next, writer *step) *step {
	if len(s.steps) == 0 {
		return nil
	}
	if last := s.steps[len(s.steps)-1]; last.joinSet(next) || last.joinBatch(next) {
		return last
	}
	if writer != nil && s.canMoveUp(next, writer) && writer.joinWrite(next) {
		return writer
	}
	return nil
}

// canMoveUp reports whether an edit may be made as early as the step writer. It
// may pass other edits, as when a module alternates between two files, but none
// that it has an edge from. Nor may it give the writer a new prerequisite.
func (s *stage) canMoveUp(edit, writer *step) bool {
	for _, passed := range s.steps[writer.position+1:] {
		for _, res := range passed.members {
			if !kind.IsEdit(res.desired) || slices.Contains(edit.members[0].Requires, res.index) {
				return false
			}
		}
	}
	return len(writer.lacks(edit)) == 0
}
