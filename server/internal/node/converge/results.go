package converge

import (
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
)

const (
	undecided       = suilv1.Outcome_OUTCOME_UNSPECIFIED
	unchanged       = suilv1.Outcome_OUTCOME_UNCHANGED
	wouldChange     = suilv1.Outcome_OUTCOME_WOULD_CHANGE
	knownAfterApply = suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY
	changed         = suilv1.Outcome_OUTCOME_CHANGED
	failed          = suilv1.Outcome_OUTCOME_FAILED
	skipped         = suilv1.Outcome_OUTCOME_SKIPPED
	reverted        = suilv1.Outcome_OUTCOME_REVERTED
	unknown         = suilv1.Outcome_OUTCOME_UNKNOWN
)

const notTried = "not tried"

// results holds a result for each resource, by its index.
type results []*suilv1.ResourceResult

func newResults(resources []*resource) results {
	rs := make(results, len(resources))
	for _, res := range resources {
		rs.reset(res)
	}
	return rs
}

func (rs results) reset(res *resource) {
	rs[res.index] = &suilv1.ResourceResult{Id: res.ID, Module: res.Module, Position: res.Position}
}

func (rs results) set(res *resource, outcome suilv1.Outcome, message string) {
	rs[res.index].Outcome, rs[res.index].Message = outcome, message
}

// skip drops what the resource would have changed, since it did not.
func (rs results) skip(res *resource, message string) {
	rs.reset(res)
	rs.set(res, skipped, message)
}

// skipAfter skips a resource because of how an earlier one fared.
func (rs results) skipAfter(res, blocker *resource) {
	switch rs[blocker.index].GetOutcome() {
	case failed:
		rs.skip(res, blocker.id.String()+" failed")
	case reverted:
		rs.skip(res, blocker.id.String()+" was undone")
	default:
		rs.skip(res, notTried)
	}
}

func (rs results) is(index int, outcomes ...suilv1.Outcome) bool {
	return slices.Contains(outcomes, rs[index].GetOutcome())
}

// converged reports whether a resource is, as far as is known, as it should be.
func (rs results) converged(index int) bool { return rs.is(index, unchanged, changed) }

// blockers follows failures along the resources' prerequisites. It maps a
// resource's index to the failed one that stands in the way of all that come
// after it.
type blockers map[int]*resource

// note records how a resource fared. Call it for each in order.
func (b blockers) note(res *resource, rs results) {
	if blocker := b.of(res); blocker != nil {
		b[res.index] = blocker
	} else if rs.is(res.index, failed, reverted, unknown, skipped) {
		b[res.index] = res
	}
}

func (b blockers) of(res *resource) *resource {
	for _, i := range res.after {
		if blocker := b[i]; blocker != nil {
			return blocker
		}
	}
	return nil
}

// prerequisites returns, for each resource, the earlier ones whose failure
// skips it: those it has an edge from, the one before it in its module, and
// those of the modules that its own requires. What follows from the others is
// mostly left out.
func prerequisites(c *catalog.Catalog) [][]int {
	modules := make(map[string]catalog.Module)
	for _, m := range c.Modules {
		modules[m.Name] = m
	}
	// ends holds, for each module, the resources that stand for all of it so far.
	ends := make(map[string][]int)
	all := make([][]int, len(c.Resources))
	for i, res := range c.Resources {
		m := modules[res.Module]
		after := slices.Clone(res.Requires)
		for _, required := range m.Requires {
			after = append(after, ends[required]...)
		}
		if m.Independent {
			ends[res.Module] = append(ends[res.Module], i)
		} else {
			after = append(after, ends[res.Module]...)
			ends[res.Module] = []int{i}
		}
		all[i] = after
	}
	return all
}
