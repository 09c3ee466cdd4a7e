package converge

import (
	"cmp"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// inventory is the resources in a node's memory, and what has become of them. It does no I/O.
// Its records are shared with the memory, so one that changes is replaced.
type inventory struct {
	site  string
	order []kind.ID
	byID  map[kind.ID]*kind.Applied
	// left holds the records that the catalogue no longer has, once succeed has found them.
	left map[kind.ID]*kind.Applied
	// restoring says that the catalogue may be older than a disowning, which it therefore cannot undo.
	restoring bool
}

func newInventory(records []*kind.Applied, site string) *inventory {
	inv := &inventory{site: site, byID: make(map[kind.ID]*kind.Applied, len(records)), left: make(map[kind.ID]*kind.Applied)}
	for _, a := range records {
		inv.put(a)
	}
	return inv
}

// put adds a record at the end, or replaces one in its place.
func (inv *inventory) put(a *kind.Applied) {
	id := kind.IDOf(a.GetId())
	if _, known := inv.byID[id]; !known {
		inv.order = append(inv.order, id)
	}
	inv.byID[id] = a
}

// succeed passes on to the catalogue's resources whatever they now stand for, and finds the records
// that have left. Another site that shares the store has a catalogue of its own, so its records stay.
func (inv *inventory) succeed(scope *kind.Scope, succession *kind.Succession) {
	for _, id := range slices.Clone(inv.order) {
		if !scope.Declares(id) {
			continue
		}
		if kept, shed := succession.Shed(inv.byID[id]); shed != nil {
			inv.put(kept)
			inv.put(shed)
		}
	}
	for _, id := range inv.order {
		a := inv.byID[id]
		if scope.Declares(id) || a.GetSite() != "" && a.GetSite() != inv.site {
			continue
		}
		var own []*kind.Trace
		passed := make(map[kind.ID][]*kind.Trace)
		for _, t := range a.GetTraces() {
			if heir, found := succession.Heir(a, t); found {
				passed[heir] = append(passed[heir], t)
			} else {
				own = append(own, t)
			}
		}
		if len(passed) > 0 && a.GetPartOf() != nil {
			continue // Its resource still answers for it.
		}
		for _, heir := range sortedIDs(passed) {
			successor := cmp.Or(inv.byID[heir], &kind.Applied{Id: heir.Proto(), Module: a.GetModule(), Site: a.GetSite()})
			inv.put(kind.WithTraces(successor, kind.Retrace(passed[heir], successor.GetTraces())))
		}
		if !a.GetDisowned() {
			inv.leave(a, own)
		}
	}
}

// leave records that a resource has left the catalogue, and that these traces of it may be on the node.
func (inv *inventory) leave(a *kind.Applied, traces []*kind.Trace) {
	a = kind.WithTraces(a, traces)
	a.Left = true
	inv.put(a)
	if id := kind.IDOf(a.GetId()); len(traces) > 0 {
		inv.left[id] = a
	} else {
		delete(inv.left, id)
	}
}

// departed returns the records that have left, the last applied first.
func (inv *inventory) departed() (records []*kind.Applied) {
	for _, id := range slices.Backward(inv.order) {
		if inv.left[id] != nil {
			records = append(records, inv.left[id])
		}
	}
	return records
}

// after returns the records as they are after all that a run has done, or may have.
func (inv *inventory) after(all resources) []*kind.Applied {
	parts := make(map[kind.ID][]*kind.Applied)
	for _, id := range inv.order {
		if a := inv.byID[id]; a.GetPartOf() != nil && inv.left[id] == nil {
			parts[kind.IDOf(a.GetPartOf())] = append(parts[kind.IDOf(a.GetPartOf())], a)
		}
	}
	latest := newInventory(nil, inv.site)
	undone := make(map[string]bool)
	for _, res := range all.with(reverted) {
		undone[res.Module] = true
	}
	for _, res := range all.where(func(res *resource) bool { return !res.added }) {
		records := inv.recordsOf(res, parts[res.id])
		// A module whose change was undone has not taken on what it only found.
		if undone[res.Module] && res.is(unchanged) && inv.byID[res.id] == nil && !slices.ContainsFunc(records, kind.Altered) {
			continue
		}
		for _, a := range records {
			if res.spent && kind.OnlyRepaired(a) {
				a = kind.WithTraces(a, nil)
			}
			if old := inv.byID[kind.IDOf(a.GetId())]; inv.restoring && old.GetDisowned() {
				a = old
			}
			latest.put(a)
		}
	}

	// A record that the run does not have stays behind the one that it followed.
	followers, leader := make(map[kind.ID][]*kind.Applied), kind.ID{}
	for _, id := range inv.order {
		if latest.byID[id] != nil {
			leader = id
		} else {
			followers[leader] = append(followers[leader], inv.byID[id])
		}
	}
	records := followers[kind.ID{}]
	for _, id := range latest.order {
		records = append(append(records, latest.byID[id]), followers[id]...)
	}
	return slices.DeleteFunc(records, func(a *kind.Applied) bool { return len(a.GetTraces()) == 0 && !a.GetDisowned() })
}

// recordsOf returns the records of a resource and of its parts, given the parts that it had and still
// answers for. A record that is to be forgotten has no traces.
func (inv *inventory) recordsOf(res *resource, parts []*kind.Applied) []*kind.Applied {
	own := newInventory(append([]*kind.Applied{cmp.Or(inv.byID[res.id], &kind.Applied{Id: res.ID})}, parts...), inv.site)
	if res.is(changed) && !res.unsettled && len(res.removes) > 0 { // Or a tree's record would grow with each release.
		purged := func(t *kind.Trace) bool { return res.removes[t.GetName()] }
		own.put(kind.WithTraces(own.byID[res.id], slices.DeleteFunc(slices.Clone(own.byID[res.id].GetTraces()), purged)))
	}
	standing := make(map[kind.ID]bool)
	if res.converged() || res.mayHaveChanged() {
		for _, a := range slices.Concat(res.footprints...) {
			id := kind.IDOf(a.GetId())
			standing[id] = len(a.GetTraces()) > 0
			own.put(kind.WithTraces(a, kind.Retrace(own.byID[id].GetTraces(), a.GetTraces())))
		}
	}

	records := make([]*kind.Applied, len(own.order))
	for i, id := range own.order {
		a := own.byID[id]
		records[i] = &kind.Applied{Id: a.GetId(), PartOf: a.GetPartOf(), Module: res.Module, Site: inv.site, Keep: res.Keep}
		if standing[id] || !res.converged() || res.unsettled {
			records[i].Traces = a.GetTraces()
		}
	}
	records[0].Refreshes = res.refreshesCaused()
	return records
}

// refreshesCaused returns what a change to a resource asks of the catalogue's others.
func (res *resource) refreshesCaused() (refreshes []*storev1.Owed) {
	for _, target := range res.notifies {
		refreshes = append(refreshes, &storev1.Owed{Id: target.ID, Reload: !slices.Contains(target.RefreshOn, res.index)})
	}
	for _, omitted := range res.OmittedRefreshes {
		refreshes = append(refreshes, &storev1.Owed{Id: omitted.ID.Proto(), Reload: omitted.Reload})
	}
	return refreshes
}
