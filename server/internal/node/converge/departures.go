package converge

import (
	"context"
	"iter"
	"maps"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// departures is the one pass over what has left the catalogue. What is to go becomes
// a resource at the end of the run, so it is planned, bound, guarded and verified like any other.
type departures struct {
	*kind.Departures
	// all holds a removal for each record that has left, whether or not the run makes it.
	// What is revoked comes first, and otherwise what was applied last.
	all []departure
	// leftovers lists those that stay on the node.
	leftovers []*suilv1.Leftover
}

// departure is a record that has left, and the resource that would take it away.
type departure struct {
	*resource
	record  *kind.Applied
	removal *kind.Removal
}

// addRemovals finds what has left the catalogue, and adds to the run what is to go.
func (r *run) addRemovals(ctx context.Context) error {
	inventory := r.record.inventory
	succession := r.aliases.Succession(r.record.digest, func(p *executorv1.Probe) *executorv1.Observation { return r.observer.seen[keyOf(p)] })
	inventory.succeed(r.planner.scope, succession)
	r.departures = departures{Departures: &kind.Departures{
		Succession: succession, Left: inventory.left, Logins: r.login.Users, Pruning: r.job.Removals == Prune && !r.catalog.Partial,
	}}
	if r.job.Removals == Overlook {
		return nil
	}
	if err := r.findDepartures(ctx); err != nil || len(r.departures.all) == 0 {
		return err
	}

	// The catalogue may remove some of it by itself, as with a purge.
	purged := make(map[string]*resource)
	r.planner.forecast(r.resources)
	for _, res := range r.resources.with(wouldChange) {
		for path := range res.removes {
			purged[path] = res
		}
	}
	r.resources.reset()

	verdicts, err := r.spareNamed(ctx, purged)
	if err != nil {
		return err
	}
	var going []departure
	for i, d := range r.departures.all {
		v := verdicts[i]
		// Access that cannot be seen to have gone fails the node.
		goes := d.removal.Revokes() && (v.Changed() || v.unseen) || r.departures.Pruning && v.Changed()
		if goes {
			going = append(going, d)
		}
		r.departures.list(d, v, !goes)
	}
	r.schedule(going)
	return r.observe(ctx, r.resources)
}

// spareNamed returns the verdict on each departure, once every path is spared that something which stays
// still names. What is spared may name more. purged holds the paths that the catalogue removes by itself.
func (r *run) spareNamed(ctx context.Context, purged map[string]*resource) ([]verdict, error) {
	for first := true; ; first = false {
		ahead := newPending()
		maps.Copy(ahead.replaced, purged)
		var verdicts []verdict
		var judged []kind.Verdict
		for _, v := range r.verdicts(ahead) {
			verdicts, judged = append(verdicts, v), append(judged, v.Verdict)
		}
		search := r.departures.Search(judged)
		if search == nil {
			return verdicts, nil
		}
		files := make([][]probe, len(judged))
		for i, v := range judged {
			files[i] = keyed(search.Probes(v))
		}
		if err := r.observer.observe(ctx, slices.Concat(files...)); err != nil {
			return nil, err
		}
		if first {
			search.Catalog()
		}
		for i, d := range r.departures.all {
			search.Leftover(d.id, judged[i], r.observer.seen.of(files[i]))
		}
		if !search.Spared {
			return verdicts, nil
		}
	}
}

// findDepartures observes what has left, whether the store or only the node's marks tell of it.
// A run of some modules looks only at what those declared.
func (r *run) findDepartures(ctx context.Context) error {
	marks := keyed([]*executorv1.Probe{kind.MarksProbe()})
	if err := r.observer.observe(ctx, marks); err != nil {
		return err
	}
	var running []string
	for _, module := range r.catalog.Modules {
		running = append(running, module.Name)
	}
	inventory := r.record.inventory
	for _, a := range kind.Abandoned(r.observer.seen.of(marks)[0].GetMarks(), running, r.planner.scope, r.login.Users) {
		if id := kind.IDOf(a.GetId()); inventory.left[id] == nil && !inventory.byID[id].GetDisowned() {
			inventory.leave(a, a.GetTraces())
		}
	}

	var revoked, others []departure
	r.planner.removals = make(map[kind.ID]*resource)
	departed := slices.DeleteFunc(inventory.departed(), func(a *kind.Applied) bool { return r.catalog.Partial && !slices.Contains(running, a.GetModule()) })
	for _, a := range kind.InnermostFirst(departed) {
		removal := r.departures.Removal(a)
		d := departure{newAdded(&catalog.Resource{ID: a.GetId(), Desired: removal, Module: a.GetModule(), Guard: kind.Guarded(removal)}), a, removal}
		if r.planner.removals[d.id] = d.resource; removal.Revokes() {
			revoked = append(revoked, d)
		} else {
			others = append(others, d)
		}
	}
	r.departures.all = slices.Concat(revoked, others)
	return r.observe(ctx, r.departures.resources())
}

func newAdded(declared *catalog.Resource) *resource {
	res := newResource(declared)
	res.added, res.desired, res.probes = true, declared.Desired, keyed(declared.Desired.Probes())
	return res
}

func (ds *departures) resources() (all resources) {
	for _, d := range ds.all {
		all = append(all, d.resource)
	}
	return all
}

// verdict is what a removal would do. If the node could not be asked, it is unseen, and everything stays.
type verdict struct {
	kind.Verdict
	unseen bool
}

// verdicts yields what each removal would do after the changes ahead, and after those before it.
func (r *run) verdicts(ahead *pending) iter.Seq2[departure, verdict] {
	return func(yield func(departure, verdict) bool) {
		pruned := make(map[kind.ID]bool)
		for _, d := range r.departures.all {
			var v verdict
			if in, err := r.planner.input(d.resource, kind.Input{}, ahead); err != nil {
				v.Present, v.Stays, v.unseen = d.record.GetTraces(), err.Error(), true
			} else {
				in.Pruned = func(id kind.ID) bool { return pruned[id] }
				v.Verdict = d.removal.Judge(in)
			}
			if d.removes = nil; v.Changed() {
				pruned[d.id], d.removes = true, setOf(v.Removes())
				ahead.add(d.resource, v.Diff)
			}
			if !yield(d, v) {
				return
			}
		}
	}
}

// list adds a departure to the leftovers, if anything of it stays. With whole, all of it does.
func (ds *departures) list(d departure, v verdict, whole bool) {
	if prunable := whole && v.Changed(); prunable || v.Stays != "" {
		ds.leftovers = append(ds.leftovers, &suilv1.Leftover{Id: d.ID, Module: d.Module, Prunable: prunable, Reason: v.Stays})
	}
}

// schedule adds removals to the run, and then the refreshes that they cause. What is revoked comes after
// nothing, so that no failure can leave a departed user's access in place. What is pruned comes after
// everything, so that a replacement that failed never costs the thing that it was to replace.
func (r *run) schedule(going []departure) {
	declared := make(map[kind.ID]*catalog.Resource)
	for _, res := range slices.Concat(r.catalog.Resources, r.catalog.Omitted) {
		declared[kind.IDOf(res.ID)] = res
	}
	before, refreshes := slices.Clone(r.resources), make(map[kind.ID]*catalog.Resource)
	for _, d := range going {
		for _, owed := range d.record.GetRefreshes() {
			id := kind.IDOf(owed.GetId())
			switch target, desired := declared[id], r.departures.Refreshed(id); {
			case desired == nil:
			case slices.Contains(r.catalog.Omitted, target):
				d.OmittedRefreshes = append(d.OmittedRefreshes, catalog.OmittedRefresh{ID: id, Module: target.Module, Reload: owed.GetReload(), Guard: target.Guard})
			default:
				refreshes[id] = refreshAfter(refreshes[id], id, target, desired, len(r.resources), owed.GetReload())
			}
		}
		if r.resources.add(d.resource); !d.removal.Revokes() {
			d.after, before = before, resources{d.resource}
		}
	}
	for _, id := range sortedIDs(refreshes) {
		res := newAdded(refreshes[id])
		res.standsFor = id
		r.resources.add(res)
	}
	r.guard.resources = r.resources
}

// refreshAfter adds the resource at an index to those that cause a refresh, which it makes if that is nil.
// The refresh needs an id of its own, since its target, if still declared, has had its turn.
func refreshAfter(refresh *catalog.Resource, id kind.ID, target *catalog.Resource, desired kind.Resource, index int, reload bool) *catalog.Resource {
	if refresh == nil {
		refresh = &catalog.Resource{ID: kind.ID{Kind: "refresh", Name: id.String()}.Proto(), Desired: desired, Guard: kind.Guarded(desired)}
		if target != nil {
			refresh.Module, refresh.Position, refresh.Guard = target.Module, target.Position, target.Guard
			refresh.Sensitive, refresh.Secret = target.Sensitive, target.Secret
		}
	}
	if refresh.Requires = append(refresh.Requires, index); reload {
		refresh.ReloadOn = append(refresh.ReloadOn, index)
	} else {
		refresh.RefreshOn = append(refresh.RefreshOn, index)
	}
	return refresh
}

// review has the record follow what is seen once an apply is over. Only now is the number of a new
// account known, and only what is seen to have gone is forgotten.
func (r *run) review(ctx context.Context) error {
	made := r.resources.with(changed)
	if len(r.departures.all)+len(made) == 0 {
		return nil
	}
	for _, res := range made {
		res.footprints = append(res.footprints, r.planner.footprint(res, kind.Diff{}, new(pending)))
	}
	if err := r.observe(ctx, r.departures.resources()); err != nil {
		return err
	}
	r.departures.leftovers = nil
	for d, v := range r.verdicts(newPending()) {
		r.departures.list(d, v, true)
		r.record.inventory.leave(d.record, v.Present)
	}
	return r.record.save(ctx, r.resources)
}

func sortedIDs[V any](byID map[kind.ID]V) []kind.ID {
	return slices.SortedFunc(maps.Keys(byID), kind.ID.Compare)
}
