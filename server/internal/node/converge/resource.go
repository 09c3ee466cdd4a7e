package converge

import (
	"context"
	"slices"

	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// resource is a resource of the catalogue, linked to its neighbours, with its progress in this run.
type resource struct {
	*catalog.Resource
	index int
	id    kind.ID
	// standsFor is id, unless this only repeats the refresh of another resource.
	standsFor kind.ID
	// desired is ready to diff, unless prepareErr is set.
	desired    kind.Resource
	prepareErr error
	probes     []probe
	// after holds the earlier resources whose failure skips this one, and
	// refreshers those whose change refreshes it.
	after, refreshers resources
	// series is the first of the adjacent resources that go together with this one.
	series *resource
	// holdsSecret says that its paths get, or are declared to have, a secret in them.
	holdsSecret bool
	// notifies holds the resources that its change refreshes.
	notifies resources
	// feedsGuarded says that it manages a path, and refreshes a guarded resource.
	feedsGuarded bool
	// added says that it is not in the catalogue, and serves to take away what once was.
	added bool
	// spent says that its own change has ended its module's need for it.
	spent bool
	// leftOut says that it is not to go into an image. remark is what the report says of that, or of its secret there.
	leftOut bool
	remark  string
	// ineffective is why the node would not act on it, as it was last assessed.
	ineffective error
	sealing     sealing
	// waited says that the node has been observed again because this check was slow.
	waited bool

	progress
}

// resources is a list of resources in the order that they apply.
type resources []*resource

// loadResources prepares and links a catalogue's resources. Each comes after
// those it has an edge from, the one before it in its module, and the modules
// that its own requires. Links that follow from other links are mostly left out.
func loadResources(ctx context.Context, c *catalog.Catalog, downloads kind.Fetcher) resources {
	modules := make(map[string]catalog.Module)
	for _, m := range c.Modules {
		modules[m.Name] = m
	}
	// ends holds, for each module, the resources that stand for all of it so far.
	ends := make(map[string]resources)
	var all resources
	for _, declared := range c.Resources {
		res := newResource(declared)
		all.add(res)
		if res.desired, res.prepareErr = kind.Prepare(ctx, res.Desired, downloads); res.prepareErr == nil {
			res.probes = keyed(res.desired.Probes())
		}
		for _, required := range modules[res.Module].Requires {
			res.after = append(res.after, ends[required]...)
		}
		independent := modules[res.Module].Independent
		if !independent {
			res.after = append(res.after, ends[res.Module]...)
		}
		switch {
		case kind.FailsAlone(res.Desired):
		case independent:
			ends[res.Module] = append(ends[res.Module], res)
		default:
			ends[res.Module] = resources{res}
		}
	}
	return all
}

func newResource(declared *catalog.Resource) *resource {
	id := kind.IDOf(declared.ID)
	return &resource{Resource: declared, id: id, standsFor: id, holdsSecret: declared.HoldsSecret()}
}

// add appends a resource, and links it to the earlier ones that it has an edge from.
func (rs *resources) add(res *resource) {
	res.index, res.series = len(*rs), res
	if res.index > 0 && together((*rs)[res.index-1], res) {
		res.series = (*rs)[res.index-1].series
	}
	res.after, res.refreshers = rs.at(res.Requires), rs.at(slices.Concat(res.RefreshOn, res.ReloadOn))
	res.feedsGuarded = res.hasPaths() && slices.ContainsFunc(res.OmittedRefreshes, func(o catalog.OmittedRefresh) bool { return o.Guard })
	for _, source := range res.refreshers {
		source.notifies = append(source.notifies, res)
		source.feedsGuarded = source.feedsGuarded || res.Guard && source.hasPaths()
	}
	*rs = append(*rs, res)
}

func scopeOf(c *catalog.Catalog) *kind.Scope {
	var declared []kind.Declared
	for _, res := range slices.Concat(c.Resources, c.Omitted) {
		declared = append(declared, kind.Declared{ID: kind.IDOf(res.ID), Resource: res.Desired})
	}
	scope := kind.NewScope(declared)
	scope.Site = c.Site
	return scope
}

// together reports whether what was observed of the second resource is still
// good after a change to the first, as it is for two users or two packages.
func together(first, second *resource) bool {
	return first.id.Kind == second.id.Kind && !kind.IsAction(first.Desired)
}

func (res *resource) hasPaths() bool { return len(kind.Paths(res.Desired)) > 0 }

// refreshBy returns the strongest refresh that the refreshers which changed ask for.
func (res *resource) refreshBy(changed func(*resource) bool) kind.Refresh {
	refresh := kind.NoRefresh
	for _, source := range res.refreshers.where(changedSinceBoot(res.Desired, changed)) {
		if slices.Contains(res.RefreshOn, source.index) {
			return kind.Restart
		}
		refresh = kind.Reload
	}
	return refresh
}

func (rs resources) at(indexes []int) (picked resources) {
	for _, i := range indexes {
		picked = append(picked, rs[i])
	}
	return picked
}

func (rs resources) where(keep func(*resource) bool) resources {
	return slices.DeleteFunc(slices.Clone(rs), func(res *resource) bool { return !keep(res) })
}

func (rs resources) probes() (all []probe) {
	for _, res := range rs {
		all = append(all, res.probes...)
	}
	return all
}
