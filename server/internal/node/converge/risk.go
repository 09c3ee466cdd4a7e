package converge

import (
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// stillApplied reports whether a resource's change is in place. A refresh leaves no trace.
func (p *planner) stillApplied(res *resource) bool {
	return res.cause == suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE && !p.differs(res, new(pending))
}

// guards reports whether a change is guarded. A file and the restart that reads
// it are guarded together: the file locks nobody out until it is read, and
// undoing the restart alone would repair nothing.
func (p *planner) guards(res *resource, diff kind.Diff) bool {
	if !p.guarding || !diff.Changed() {
		return false
	}
	return res.Guard || res.refreshedByUnsettled() || !res.Unguarded && (diff.Guard || res.feedsGuarded)
}
