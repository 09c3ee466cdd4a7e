package converge

import (
	"context"
	"errors"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/resource/kind"
)

// batch is the resources of a forecast that would change in one operation, and what else that would do.
type batch struct {
	kind.SideEffects
	members resources
	diffs   []kind.Diff
	// answer is nil if there was nothing to ask the node.
	answer *executorv1.Observation
}

// batchesOf groups the resources that batch, and asks the node about them if that could tell anything.
func (r *run) batchesOf(ctx context.Context, changing resources) ([]*batch, error) {
	var batches []*batch
	for _, res := range changing.where(func(res *resource) bool { return kind.Batches(res.desired) }) {
		diff, err := r.planner.diff(res, kind.Input{}, new(pending))
		if err != nil {
			continue
		}
		if len(batches) == 0 || batches[len(batches)-1].members[0].series != res.series {
			batches = append(batches, new(batch))
		}
		b := batches[len(batches)-1]
		b.members, b.diffs = append(b.members, res), append(b.diffs, diff)
	}

	var preview kind.Preview
	var asking []*batch
	var questions []*executorv1.Probe
	for _, b := range batches {
		var operations []*executorv1.Operation
		var stranded []string
		for _, diff := range b.diffs {
			operations, stranded = append(operations, diff.Operations...), append(stranded, diff.Strands...)
		}
		if question := preview.Probe(operations); question != nil {
			asking, questions = append(asking, b), append(questions, question)
		} else if len(asking) == 0 { // Nothing new can take the place of what is removed.
			b.Removes = slices.Compact(slices.Sorted(slices.Values(stranded)))
		}
	}
	answers, err := r.observer.client.Observe(ctx, questions)
	for i, answer := range answers {
		asking[i].answer, asking[i].SideEffects = answer, preview.SideEffects(answer)
	}
	return batches, err
}

// removal is why a batch that would remove something fails.
func (b *batch) removal() string { return "would also remove " + strings.Join(b.Removes, ", ") }

const removalHint = "if that is wanted, declare each of those absent"

// doomed reports whether a batch would remove something, and no earlier change could prevent that.
func (b *batch) doomed(all resources) bool {
	return len(b.Removes) > 0 && !slices.ContainsFunc(all[:b.members[0].index], func(res *resource) bool {
		return res.is(knownAfterApply) || res.is(wouldChange) && (res.isArbitrary() || kind.ConfiguresPackages(res.id))
	})
}

// preview says, on the first resource of each batch in a plan, what else that batch would do, and binds that.
func (r *run) preview(ctx context.Context) error {
	batches, err := r.batchesOf(ctx, r.resources.with(wouldChange))
	if err != nil {
		return err
	}
	var unlisted resources
	var diffs []kind.Diff
	for _, b := range batches {
		first := b.members[0]
		first.notes = append(first.notes, b.Notes()...)
		var unforeseen []string
		for i, res := range b.members {
			if kind.Foresees(b.answer, b.diffs[i]) {
				r.binding.Previewed = append(r.binding.Previewed, res.ID)
			} else {
				unforeseen, unlisted, diffs = append(unforeseen, res.id.Name), append(unlisted, res), append(diffs, b.diffs[i])
			}
		}
		if len(unforeseen) > 0 {
			first.notes = append(first.notes, "the node's package index cannot tell yet what else comes with "+strings.Join(unforeseen, ", "))
		}
		for _, move := range b.Upgrades {
			r.binding.SideEffects = append(r.binding.SideEffects, r.approval.moveDigest(move.GetName(), move.GetAfter()))
		}
		if b.doomed(r.resources) {
			first.fail(fault.Errorf("the change %s", b.removal()).Hint(removalHint))
		} else if len(b.Removes) > 0 {
			first.notes = append(first.notes, "as the node is now, it "+b.removal()+"; so it fails unless an earlier change fixes that")
			for _, name := range b.Removes {
				r.binding.SideEffects = append(r.binding.SideEffects, r.approval.moveDigest(name, ""))
			}
		}
	}
	return r.failUnavailable(ctx, unlisted, diffs)
}

// failUnavailable asks the repositories about the packages that the node's index lacks, and fails those that they lack too.
func (r *run) failUnavailable(ctx context.Context, unlisted resources, diffs []kind.Diff) error {
	source := slices.IndexFunc(r.resources, func(res *resource) bool {
		return res.is(wouldChange, knownAfterApply) && kind.BringsRepository(foresee(res, kind.Diff{}).Change)
	})
	unlisted = unlisted.where(func(res *resource) bool { return source < 0 || res.index < source })
	if len(unlisted) == 0 {
		return nil
	}
	answers, err := r.observer.client.Observe(ctx, []*executorv1.Probe{kind.AvailabilityProbe(diffs[:len(unlisted)])})
	if err != nil {
		return err
	}
	// A package can bring a repository, as epel-release does, but not for its own transaction.
	installs := r.resources.with(wouldChange, knownAfterApply).where(func(res *resource) bool { return kind.Batches(res.Desired) })
	for _, res := range unlisted {
		switch reason, lacking := answers[0].GetTransaction().GetLacking()[res.id.Name]; {
		case !lacking || res.is(failed):
		case installs[0].index < res.series.index:
			res.notes = append(res.notes, "as the node is now, "+reason+"; so it fails unless an earlier package fixes that")
		default:
			res.fail(errors.New(reason))
		}
	}
	return nil
}

// moveDigest stands for a package's move to a version, which is "" for its removal.
func (a *approval) moveDigest(name, version string) string {
	return a.key.Digest("move", a.node, name, version)
}

// checkSideEffects refuses a node on which the batches that the approved plan could see
// through would now upgrade or remove more than it showed, or are sure to fail.
func (r *run) checkSideEffects(ctx context.Context) error {
	binding := r.job.Approved.GetBinding()
	previewed := make(map[kind.ID]bool)
	for _, id := range binding.GetPreviewed() {
		previewed[kind.IDOf(id)] = true
	}
	if len(previewed) == 0 {
		return nil
	}
	shown := func(name, version string) bool {
		return slices.Contains(binding.GetSideEffects(), r.approval.moveDigest(name, version))
	}
	batches, err := r.batchesOf(ctx, r.resources.with(wouldChange).where(func(res *resource) bool { return previewed[res.id] }))
	if err != nil {
		return err
	}
	for _, b := range batches {
		if slices.ContainsFunc(b.Removes, func(name string) bool { return !shown(name, "") }) {
			return refused(fault.Errorf("%s %s", b.members[0].id, b.removal()).Hint(removalHint))
		}
		for _, move := range b.Upgrades {
			if !shown(move.GetName(), move.GetAfter()) {
				return planAgain("%s would now also upgrade %s, which the approved plan did not show", b.members[0].id, move.GetName())
			}
		}
	}
	return nil
}
