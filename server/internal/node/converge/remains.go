package converge

import (
	"context"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/node/execclient"
)

// largeFile is the size from which the space of an old file is missed.
const largeFile = 1 << 20

// remains is what the undo of a change keeps on a disk, by how much it can be in the way of later steps.
type remains int

const (
	noRemains remains = iota
	// removedEntry is something that later steps take to be gone.
	removedEntry
	// largeContent is a large file that was removed or replaced.
	largeContent
)

// remainsOf returns what guarding an operation keeps, given what was observed for it.
func remainsOf(op *executorv1.Operation, observed []*executorv1.Observation) remains {
	change := op.GetChangePath()
	switch {
	case change.GetBecomes() == nil || change.GetExpect().GetType() == executorv1.PathType_PATH_TYPE_UNSPECIFIED:
		return noRemains
	case slices.ContainsFunc(observed, func(o *executorv1.Observation) bool {
		return o.GetPath().GetSize() >= largeFile && o.GetPath().GetPath() == change.GetPath()
	}):
		return largeContent
	case change.GetAbsent():
		return removedEntry
	}
	return noRemains
}

// hinder reports whether an operation may come upon the remains, or need their space.
func (r remains) hinder(op *executorv1.Operation) bool {
	if op.GetRun() != nil || op.GetChangePackages() != nil || op.GetChangeUnit() != nil || op.GetChangePath().GetFile().GetStreamed() {
		return r != noRemains
	}
	return op.GetChangePath().GetFile() != nil && r == largeContent
}

func (r remains) hinderStep(s *step) bool {
	return slices.ContainsFunc(s.operations, func(op execclient.Operation) bool { return r.hinder(op.Operation) })
}

// removesBefore reports whether a guarded removal in the stage would hinder the next step.
func (s *stage) removesBefore(next *step) bool {
	if !removedEntry.hinderStep(next) {
		return false
	}
	for _, step := range slices.Backward(s.steps) {
		if step.risk >= guarded && slices.ContainsFunc(step.operations, func(op execclient.Operation) bool { return op.GetChangePath().GetAbsent() }) {
			return true
		}
		if removedEntry.hinderStep(step) {
			break // No removal came before that one.
		}
	}
	return false
}

// makeRoom lets go of the old files that are in the way of a stage, if a login works.
// If none does, a later change may yet mend that, so nothing is undone.
func (g *guard) makeRoom(ctx context.Context, s *stage) error {
	var most remains
	for _, c := range g.held {
		most = max(most, c.remains)
	}
	if !slices.ContainsFunc(s.steps, most.hinderStep) || g.login.Bootstrap && g.needsDeclaredLogin() {
		return nil
	}
	inTheWay, _ := g.held.split(func(c *change) bool { return c.remains != noRemains })
	for _, c := range inTheWay {
		c.remains = noRemains
	}
	t, err := g.test(ctx, nil)
	if err != nil {
		return g.connectionLost(ctx, err)
	}
	if !t.isOpen() {
		return nil
	}
	if err := g.passed(ctx, t); err != nil {
		return err
	}
	// These need not wait behind an earlier change that has yet to take effect.
	wanted := setOf(inTheWay)
	early, rest := g.held.split(func(c *change) bool { return wanted[c] && c.tested })
	g.held = slices.Concat(early, rest)
	return g.keep(ctx, len(early))
}
