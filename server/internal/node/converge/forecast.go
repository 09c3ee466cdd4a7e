package converge

import (
	"errors"
	"fmt"

	"suil.dev/suil/server/internal/resource/kind"
)

// forecast gives each resource the outcome that applying would have, from one
// observation of the node. Where that depends on an earlier change, such as a
// file that a package may bring, it says "known after apply".
func (p *planner) forecast(all resources) {
	ahead := newPending()
	// unpredictable maps a resource to the first change with side effects that it comes after, or is.
	unpredictable := make(map[*resource]*resource)
	for res, blocker := range all.withBlockers() {
		if blocker != nil {
			res.skip(blocker)
			continue
		}
		for _, earlier := range res.after {
			unpredictable[res] = earliest(unpredictable[res], unpredictable[earlier])
		}
		diff, err := p.assess(res, ahead)
		res.ineffective = diff.Ineffective
		predict(res, diff, err, p.dependsOn(res, diff, err, ahead, unpredictable[res]))
		if !res.is(wouldChange, knownAfterApply) {
			continue
		}

		ahead.last = res
		known := err == nil && diff.Changed()
		if known {
			ahead.add(res, diff)
			res.endsStage = diff.Effect != kind.Narrow
		}
		if !known || res.endsStage {
			unpredictable[res] = earliest(unpredictable[res], res)
		}
	}
	for _, res := range all.with(unchanged, wouldChange).where(isIneffective) {
		predictIneffective(res, ahead.last != nil)
	}
}

func isIneffective(res *resource) bool { return res.ineffective != nil }

// predictIneffective amends the outcome of a resource that the node would not act on.
// Its own change is still to be made, as that may be what takes a right away.
func predictIneffective(res *resource, nodeChanges bool) {
	warning := fmt.Sprintf("it fails unless this run mends that %v", res.ineffective)
	switch {
	case !nodeChanges:
		res.fail(res.ineffective)
	case res.is(unchanged):
		res.set(knownAfterApply, warning)
	default:
		res.notes = append(res.notes, warning)
	}
}

// dependsOn returns an earlier resource whose change may alter what res needs, or nil.
func (p *planner) dependsOn(res *resource, diff kind.Diff, err error, ahead *pending, unpredictable *resource) *resource {
	if sources := res.refreshers.with(knownAfterApply); len(sources) > 0 {
		return sources[0]
	}
	if diff.Certain || res.prepareErr != nil {
		return nil
	}
	// A series is applied on one observation, so its members cannot affect each other.
	if by := earliest(unpredictable, ahead.unbounded); by != nil && by.series != res.series {
		return by
	}
	by := ahead.outdates(res, p.seen)
	if by == nil && (kind.Volatile(res.desired) || errors.Is(err, kind.ErrMissing)) {
		return ahead.last
	}
	return by
}

// predict sets a resource's outcome. A difference that is there now is shown
// even if it depends on an earlier change, unless it is an action's condition.
func predict(res *resource, diff kind.Diff, err error, dependsOn *resource) {
	differs := err == nil && diff.Changed()
	switch {
	case differs && (dependsOn == nil || len(res.probes) == 0):
		res.set(wouldChange, "")
	case differs && !kind.IsAction(res.desired):
		res.set(wouldChange, fmt.Sprintf("the details may differ after %s", dependsOn.id))
	case dependsOn != nil:
		res.set(knownAfterApply, fmt.Sprintf("depends on what %s does", dependsOn.id))
	case err != nil:
		res.fail(err)
	default:
		res.set(unchanged, "")
	}
}

func earliest(a, b *resource) *resource {
	if a == nil || (b != nil && b.index < a.index) {
		return b
	}
	return a
}
