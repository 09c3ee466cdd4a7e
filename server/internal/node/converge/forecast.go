package converge

import (
	"cmp"
	"errors"
	"fmt"

	"suil.dev/suil/server/internal/resource/kind"
)

// forecast gives each resource its outcome in a plan, from one observation of the node. What
// differs now would change, and what matches now is unchanged, whatever comes before it.
// Only what cannot be worked out until an earlier change is made is "known after apply".
func (p *planner) forecast(all resources) {
	ahead := newPending()
	// unpredictable maps a resource to the first change with side effects that it comes after, or is.
	unpredictable := make(map[*resource]*resource)
	for res, blocker := range all.withBlockers() {
		res.hasWork, res.endsStage = false, false
		if blocker != nil {
			res.skip(blocker)
			continue
		}
		for _, earlier := range res.after {
			unpredictable[res] = earliest(unpredictable[res], unpredictable[earlier])
		}
		diff := p.predict(res, ahead, unpredictable[res])
		if !res.is(wouldChange, knownAfterApply) {
			continue
		}

		if !diff.Changed() {
			diff = kind.Diff{}
		}
		ahead.add(res, diff)
		res.hasWork, res.endsStage = true, diff.Effect != kind.Narrow
		if res.is(knownAfterApply) || res.endsStage {
			unpredictable[res] = earliest(unpredictable[res], res)
		}
	}
	for _, res := range all.with(unchanged, wouldChange).where(isIneffective) {
		mendable := ahead.last != nil
		if kind.KnowsRemedies(res.ineffective) {
			mendable = menderAmong(ahead.changes, res, res.ineffective) != nil
		}
		predictIneffective(res, mendable)
	}
}

func isIneffective(res *resource) bool { return res.ineffective != nil }

// predictIneffective amends the outcome of a resource that the node would not act on.
// Its own change is still to be made, as that may be what takes a right away.
func predictIneffective(res *resource, mendable bool) {
	warning := fmt.Sprintf("%v, so it fails unless this run mends that", res.ineffective)
	res.failsForNow = mendable
	switch {
	case !mendable:
		res.fail(res.ineffective)
	case res.is(unchanged):
		res.set(knownAfterApply, warning)
	default:
		res.notes = append(res.notes, warning)
	}
}

// predict sets a resource's outcome, and returns its diff as far as that is known.
func (p *planner) predict(res *resource, ahead *pending, unpredictable *resource) kind.Diff {
	res.failsForNow = false
	diff, err := p.assess(res, ahead)
	earlier := p.dependsOn(res, diff, err, ahead, unpredictable)
	if err != nil && earlier != nil {
		earlier = p.mender(res, err, ahead, earlier)
	}
	awaited := p.awaits(res, diff, earlier, ahead)
	switch {
	case err != nil && earlier == nil:
		res.fail(err)
		return kind.Diff{}
	case err != nil:
		return p.predictLacking(res, ahead, earlier, err)
	case awaited != nil:
		res.result = result{}
		res.set(knownAfterApply, fmt.Sprintf("depends on what %s does", awaited.id))
	case !diff.Changed():
		res.set(unchanged, "")
	case earlier != nil && len(res.probes) > 0:
		res.set(wouldChange, fmt.Sprintf("the details may differ after %s", earlier.id))
	default:
		res.set(wouldChange, "")
	}
	return diff
}

// predictLacking is for a resource that would fail now, but may not after an earlier change.
// If the node only lacks something, such as a file's owner, the rest of the diff is certain.
func (p *planner) predictLacking(res *resource, ahead *pending, earlier *resource, why error) kind.Diff {
	// This is a note, since those are withheld if the resource is sensitive.
	forNow := fmt.Sprintf("for now, %v", why)
	res.failsForNow = true
	if errors.Is(why, kind.ErrMissing) {
		if diff, err := p.assuming(res).assess(res, ahead); err == nil && diff.Changed() {
			res.set(wouldChange, fmt.Sprintf("the details may differ after %s", earlier.id))
			res.notes = append(res.notes, forNow)
			return diff
		}
	}
	res.set(knownAfterApply, fmt.Sprintf("depends on what %s does", earlier.id))
	res.notes = []string{forNow}
	return kind.Diff{}
}

// assuming returns a planner for one resource, to which the node has whatever that resource misses.
func (p *planner) assuming(res *resource) *planner {
	assuming := *p
	assuming.seen = make(observations)
	for i, observation := range kind.Assume(questionsOf(res.probes), p.seen.of(res.probes)) {
		assuming.seen[res.probes[i].key] = observation
	}
	return &assuming
}

// dependsOn returns an earlier resource whose change may alter what res needs, or nil.
func (p *planner) dependsOn(res *resource, diff kind.Diff, err error, ahead *pending, unpredictable *resource) *resource {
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

// awaits returns the earlier resource without whose change a diff says nothing, or nil.
func (p *planner) awaits(res *resource, diff kind.Diff, earlier *resource, ahead *pending) *resource {
	if earlier != nil && kind.IsAction(res.Desired) && kind.LacksProgram(p.seen.of(res.probes)) {
		return earlier
	}
	if diff.Changed() {
		return nil
	}
	if earlier != nil && kind.Reboots(res.Desired) && p.boot.barred == nil { // Nobody may be surprised by a reboot.
		return earlier
	}
	var source *resource
	if sources := res.refreshers.with(knownAfterApply); len(sources) > 0 {
		source = sources[0]
	}
	if earlier == nil {
		return source
	}
	return cmp.Or(source, ahead.redirects(res, p.seen))
}

// redirects is outdates, but only for a change to the resource's own paths or to the way to them.
func (p *pending) redirects(res *resource, seen observations) *resource {
	onTheWay := *p
	onTheWay.holding = nil
	return onTheWay.outdates(res, seen)
}

func earliest(a, b *resource) *resource {
	if a == nil || (b != nil && b.index < a.index) {
		return b
	}
	return a
}
