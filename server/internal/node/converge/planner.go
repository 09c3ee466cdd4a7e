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
	boot *boot
	// inventory tells what earlier runs created, and removals holds what this one may take away, by id.
	inventory *inventory
	removals  map[kind.ID]*resource
	tracing   kind.Tracing
	logins    []string
	// guarding says that a new login can be tested, so changes can be guarded.
	guarding bool
	// image is nil on a running system.
	image *image
}

// assess diffs a resource in its turn, and writes what differs into its result.
// All its refreshers come before it, which is why it refreshes only once.
func (p *planner) assess(res *resource, ahead *pending) (kind.Diff, error) {
	fresh := res.refreshBy(func(source *resource) bool { return source.is(changed, wouldChange) })
	refresh := max(fresh, p.owed[res.id])
	diff, err := p.diff(res, kind.Input{Refresh: refresh, Verifying: res.applied && refresh == kind.NoRefresh}, ahead)
	if err == nil {
		diff, err = p.boot.vet(res, refresh, diff, p.tracing.Digest)
	}
	if err == nil && diff.Changed() && kind.Lasting(res.desired) {
		err = p.blockedWay(res, ahead)
	}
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

	res.changes, res.notes = slices.Concat(res.made, diff.Changes), firstNotes(diff.Notes)
	res.removes, res.ineffective, res.recheck = setOf(diff.Removes()), diff.Ineffective, diff.Recheck
	res.atBoot = diff.AtBoot
	res.covers = kind.Covers(res.desired, p.seen.of(res.probes))
	res.writes = kind.Writes(res.desired, questionsOf(res.probes), p.seen.of(res.probes), diff)
	switch {
	case !diff.Changed():
	case p.removals[res.id] == res:
		res.cause = suilv1.ChangeCause_CHANGE_CAUSE_NO_LONGER_MANAGED
	case diff.Upgrade:
		res.cause = suilv1.ChangeCause_CHANGE_CAUSE_UPGRADE
	case diff.Renewal:
		res.cause = suilv1.ChangeCause_CHANGE_CAUSE_RENEWAL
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
	if res.leftOut {
		return kind.Diff{Certain: true, Vacant: true}, nil
	}
	in, err := p.input(res, in, ahead)
	if err != nil {
		return kind.Diff{}, err
	}
	if p.image != nil {
		return p.image.diff(res.desired, in)
	}
	return res.desired.Diff(in)
}

// input fills in all of a diff's input but the refresh and the phase.
func (p *planner) input(res *resource, in kind.Input, ahead *pending) (kind.Input, error) {
	if res.prepareErr != nil {
		return in, res.prepareErr
	}
	for _, observation := range p.seen.of(res.probes) {
		if failure, ok := observation.GetKind().(*executorv1.Observation_Error); ok {
			return in, errors.New(failure.Error)
		}
		in.Observed = append(in.Observed, ahead.view(observation))
	}
	in.Scope, in.Module, in.Logins, in.Unguarded, in.Sensitive = p.scope, res.Module, p.logins, res.Unguarded, res.holdsSecret
	in.Created = kind.Created(p.inventory.byID[res.id])
	in.Edited = p.tracing.Edited(p.inventory.byID[res.id])
	if res.added {
		in.Removed = func(path string) bool { return ahead.replaced[path] != nil && ahead.replaced[path].removes[path] }
		in.Pruned = func(id kind.ID) bool { return p.removals[id] != nil && p.removals[id].is(wouldChange) }
	}
	return in, nil
}

// footprint returns what a resource leaves on the node once a diff, made on the present observations, is applied.
func (p *planner) footprint(res *resource, diff kind.Diff, ahead *pending) []*kind.Applied {
	in, err := p.input(res, kind.Input{}, ahead)
	if res.added || res.leftOut || err != nil {
		return nil
	}
	tracing := p.tracing
	tracing.Secret, tracing.Missing = res.Sensitive, func(dir string) string {
		found := p.seen.stat(dir)
		if found.GetType() != executorv1.PathType_PATH_TYPE_UNSPECIFIED || ahead.holding[found.GetPath()] != nil || ahead.replaced[found.GetPath()] != nil {
			return ""
		}
		return found.GetPath()
	}
	return tracing.Footprint(kind.Declared{ID: res.id, Resource: res.desired}, in, diff)
}

// blockedWay returns an error if a change would make a path below something that is no directory, and stays so.
func (p *planner) blockedWay(res *resource, ahead *pending) error {
	for _, name := range kind.Paths(res.desired) {
		for dir := range kind.Parents(name) {
			found := p.seen.stat(dir)
			if found.GetType() == executorv1.PathType_PATH_TYPE_FILE && ahead.replaced[found.GetPath()] == nil && ahead.replaced[dir] == nil {
				return fmt.Errorf("%s is a file, not a directory", dir)
			}
		}
	}
	return nil
}

// differs reports whether a resource would change even without a refresh.
func (p *planner) differs(res *resource, ahead *pending) bool {
	diff, err := p.diff(res, kind.Input{}, ahead)
	return err == nil && diff.Changed()
}
