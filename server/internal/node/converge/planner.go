package converge

import (
	"errors"
	"fmt"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// planner decides what resources need, from what was observed of the node. It
// does no I/O, and writes only the progress of the resources that it is given.
//
// forecast (forecast.go) and nextStage (stage.go) both assess resources in
// order, and gather the changes in a pending, which tells what they make stale.
type planner struct {
	scope *kind.Scope
	seen  observations
	// owed holds the refreshes that earlier runs left undone.
	owed map[kind.ID]kind.Refresh
	// created holds the resources that earlier runs are known to have created.
	created map[kind.ID]bool
	logins  []string
	// guarding says that a new login can be tested, so changes can be guarded.
	guarding bool
}

// assess diffs a resource in its turn, and writes what differs into its result.
// All its refreshers come before it, which is why it refreshes only once.
func (p *planner) assess(res *resource, ahead *pending) (kind.Diff, error) {
	fresh := res.refreshBy(func(source *resource) bool { return source.is(changed, wouldChange) })
	refresh := max(fresh, p.owed[res.id])
	diff, err := p.diff(res, kind.Input{Refresh: refresh, Verifying: res.applied && refresh == kind.NoRefresh}, ahead)
	res.overwrites = p.overwrites(res, refresh, diff, err, ahead)
	res.losses, res.links, res.displaces = kind.Losses(p.seen.of(res.probes), diff), diff.Links(), diff.Placeholders()
	if err != nil {
		return diff, err
	}
	// Such a change would take effect in a later run, which could not undo it.
	for _, omitted := range res.OmittedRefreshes {
		if res.takesEffectBy(omitted.ID, nil, omitted.Guard) && p.riskOf(res, diff) == urgent {
			return diff, fmt.Errorf("the login cannot be tested without the refresh of %s: add %s to --module", omitted.ID, omitted.Module)
		}
	}

	res.changes, res.notes, res.vacant, res.creates = slices.Concat(res.made, diff.Changes), firstNotes(diff.Notes), diff.Vacant, diff.Creates
	res.removes, res.ineffective, res.recheck = append(res.removes, diff.Removes()...), diff.Ineffective, diff.Recheck
	switch {
	case !diff.Changed():
	case diff.Upgrade:
		res.cause = suilv1.ChangeCause_CHANGE_CAUSE_UPGRADE
	case refresh == kind.NoRefresh || p.differs(res, ahead):
		res.cause = suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE
	case fresh == kind.NoRefresh:
		res.cause = suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH
	default:
		res.cause = suilv1.ChangeCause_CHANGE_CAUSE_REFRESH
	}
	return diff, nil
}

// diff compares a resource with the node as it will be after the changes ahead of it.
func (p *planner) diff(res *resource, in kind.Input, ahead *pending) (kind.Diff, error) {
	if res.prepareErr != nil {
		return kind.Diff{}, res.prepareErr
	}
	for _, observation := range p.seen.of(res.probes) {
		if failure, ok := observation.GetKind().(*executorv1.Observation_Error); ok {
			return kind.Diff{}, errors.New(failure.Error)
		}
		in.Observed = append(in.Observed, ahead.view(observation))
	}
	in.Scope, in.Module, in.Logins, in.Unguarded, in.Sensitive = p.scope, res.Module, p.logins, res.Unguarded, res.holdsSecret
	in.Created = p.created[res.id]
	return res.desired.Diff(in)
}

// differs reports whether a resource would change even without a refresh.
func (p *planner) differs(res *resource, ahead *pending) bool {
	diff, err := p.diff(res, kind.Input{}, ahead)
	return err == nil && diff.Changed()
}
