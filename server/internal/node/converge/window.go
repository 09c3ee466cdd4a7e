package converge

import (
	"context"
	"slices"

	"suil.dev/suil/server/internal/resource/kind"
)

// lookahead chooses how much of the node to observe for each stage. A change makes all
// answers stale, so what was observed beyond it is wasted, and a condition is a command that
// may be slow. So a stage that follows a change runs one condition, and each stage that
// changes nothing doubles that. Conditions then run a few times each, however many there are.
type lookahead struct {
	// quiet is how many stages in a row have changed nothing.
	quiet int
}

// window returns the resources to observe for the next stage: from the first undecided
// one, which must exist, to where the forecast expects the stage to end at the latest.
func (l *lookahead) window(all resources, seen observations) resources {
	rest := all[slices.IndexFunc(all, func(res *resource) bool { return res.is(undecided) }):]
	var ending *resource
	conditions := 1 << l.quiet
	for i, res := range rest {
		if ending != nil && res.series != ending.series {
			return rest[:i]
		}
		if res.series == res && kind.Volatile(res.Desired) && slices.Contains(seen.of(res.probes), nil) {
			if conditions--; conditions < 0 {
				return rest[:i]
			}
		}
		if res.endsStage {
			ending = res
		}
	}
	return rest
}

// passed takes account of a stage that has been planned.
func (l *lookahead) passed(s *stage) {
	const most = 20 // Far more than any catalogue needs, and far from an overflow.
	if l.quiet = min(l.quiet+1, most); s.changes.last != nil {
		l.quiet = 0
	}
}

// observeWindow observes the next stage's resources, and lets the questions that are likely to follow share
// the round trip: the guard's before a change, and the verification's once no more work is expected.
func (r *run) observeWindow(ctx context.Context, window resources) error {
	rest := r.resources.with(undecided)
	switch {
	case slices.ContainsFunc(window, func(res *resource) bool { return res.is(undecided) && res.hasWork }):
		return r.observe(ctx, window, r.guardProbes()...)
	case r.operationsSent == 0 || slices.ContainsFunc(rest, mayTakeTime):
		return r.observe(ctx, window)
	}
	return r.observe(ctx, append(rest, r.resources.where(claimsState)...))
}

// mayTakeTime reports whether an earlier observation could be too old to verify the node by, once a resource is done.
func mayTakeTime(res *resource) bool {
	return res.hasWork || kind.Volatile(res.Desired) || kind.IsAction(res.Desired) || kind.IsCheck(res.Desired)
}
