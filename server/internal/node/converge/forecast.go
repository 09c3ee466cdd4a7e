package converge

import (
	"errors"
	"fmt"

	"suil.dev/suil/server/internal/resource/kind"
)

// forecast says what applying would do, from one look at the node. A plan is
// this and no more; an apply holds it against the approved plan.
func (r *run) forecast() results {
	f := &forecaster{run: r, results: newResults(r.resources), pending: newOverlay(), doubts: make(map[int]*resource)}
	blocked := make(blockers)
	for _, res := range r.resources {
		if previous := res.index - 1; previous < 0 || !together(r.resources[previous], res) {
			f.streak = res.index
		}
		if blocker := blocked.of(res); blocker != nil {
			f.results.skipAfter(res, blocker)
		} else {
			f.foresee(res)
		}
		blocked.note(res, f.results)
	}
	return f.results
}

type forecaster struct {
	*run
	results results
	pending *overlay
	// last is the latest resource that may change, and unbounded the first that
	// may change anything at all.
	last, unbounded *resource
	// doubts maps a resource's index to the change that casts doubt on whatever
	// comes after it.
	doubts map[int]*resource
	// streak is where the current series of resources that go together began.
	streak int
}

func (f *forecaster) foresee(res *resource) {
	diff, err := f.judge(res, f.results, f.pending)
	doubt := f.doubt(res, diff, err)
	// A difference that is there now is shown, unless it is the sort that comes and goes.
	differs := err == nil && diff.Changed() && (doubt == nil || !kind.IsAction(res.desired) || len(res.probes) == 0)
	switch {
	case differs && doubt != nil && len(res.probes) > 0:
		f.results.set(res, wouldChange, fmt.Sprintf("the details may differ after %s", doubt.id))
	case differs:
		f.results.set(res, wouldChange, "")
	case doubt != nil:
		f.results.set(res, knownAfterApply, fmt.Sprintf("depends on what %s does", doubt.id))
	case err != nil:
		f.results.set(res, failed, f.clean(err.Error()))
	default:
		f.results.set(res, unchanged, "")
	}

	f.doubts[res.index] = f.inherited(res)
	if f.results.is(res.index, wouldChange, knownAfterApply) {
		f.expect(res, diff, err)
	}
}

// expect takes account of a change that a resource will or may make.
func (f *forecaster) expect(res *resource, diff kind.Diff, err error) {
	f.last = res
	if err != nil || diff.Effect != kind.Narrow || !diff.Changed() {
		f.doubts[res.index] = earliest(f.doubts[res.index], res)
	}
	if err != nil || !diff.Changed() {
		return
	}
	f.pending.add(res, diff.Operations)
	res.endsStage = diff.Effect != kind.Narrow
	if diff.Effect == kind.Unbounded {
		f.unbounded = earliest(f.unbounded, res)
	}
}

// doubt returns an earlier resource whose change may alter what this one needs.
func (f *forecaster) doubt(res *resource, diff kind.Diff, err error) *resource {
	for _, i := range res.refreshers() {
		if f.results.is(i, knownAfterApply) {
			return f.resources[i]
		}
	}
	if diff.Certain || res.unprepared != nil {
		return nil
	}
	// Resources that go together are applied on one look at the node.
	if by := earliest(f.inherited(res), f.unbounded); by != nil && by.index < f.streak {
		return by
	}
	if by := f.pending.outdates(res.probes, f.observer.answers(res.probes)); by != nil {
		return by
	}
	if kind.Volatile(res.desired) || errors.Is(err, kind.ErrMissing) {
		return f.last
	}
	return nil
}

// inherited returns the earliest doubt among a resource's prerequisites.
func (f *forecaster) inherited(res *resource) *resource {
	var doubt *resource
	for _, i := range res.after {
		doubt = earliest(doubt, f.doubts[i])
	}
	return doubt
}

func earliest(a, b *resource) *resource {
	if a == nil || (b != nil && b.index < a.index) {
		return b
	}
	return a
}
