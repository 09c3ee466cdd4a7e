package converge

import (
	"cmp"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// foreseen is a change that is planned, with the resource that makes it.
type foreseen struct {
	kind.Change
	by *resource
}

func foresee(res *resource, diff kind.Diff) foreseen {
	declared := kind.Declared{ID: res.id, Resource: res.Desired}
	return foreseen{kind.Change{Declared: declared, Diff: diff, Arbitrary: res.isArbitrary()}, res}
}

// isArbitrary reports whether a resource runs a command that may do anything.
// Those of the built-in modules do only what their names say, such as reloading sshd.
func (res *resource) isArbitrary() bool {
	return kind.IsAction(res.Desired) && !strings.HasPrefix(res.Position.GetFile(), "builtin/")
}

// mender returns an earlier resource whose change may mend why res would fail now, or nil if
// it is sure to fail. The suspect is one whose change may alter anything that res observes.
func (p *planner) mender(res *resource, why error, ahead *pending, suspect *resource) *resource {
	// Nothing is known of why the node could not answer.
	if slices.ContainsFunc(p.seen.of(res.probes), func(o *executorv1.Observation) bool { return o.GetError() != "" }) {
		return suspect
	}
	if kind.KnowsRemedies(why) {
		return menderAmong(ahead.changes, res, why)
	}
	return cmp.Or(ahead.outdates(res, p.seen), menderAmong(ahead.changes, res, why))
}

// menderAmong returns the first resource whose change may mend a failure of res, or nil.
func menderAmong(changes []foreseen, res *resource, why error) *resource {
	for _, c := range changes {
		if kind.MayMend(c.Change, res.Desired, why) {
			return c.by
		}
	}
	return nil
}
