package converge

import (
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// refreshers returns the resources whose change refreshes this one.
func (res *resource) refreshers() []int { return slices.Concat(res.RefreshOn, res.ReloadOn) }

// refreshBy returns the strongest refresh that the changed resources ask of this one.
func (res *resource) refreshBy(changed func(index int) bool) kind.Refresh {
	switch {
	case slices.ContainsFunc(res.RefreshOn, changed):
		return kind.Restart
	case slices.ContainsFunc(res.ReloadOn, changed):
		return kind.Reload
	}
	return kind.NoRefresh
}

// refreshOf returns the refresh that is due to a resource in its turn. All that
// refresh it come before it, which is why it refreshes only once.
func (r *run) refreshOf(res *resource, rs results) (kind.Refresh, suilv1.ChangeCause) {
	fresh := res.refreshBy(func(i int) bool { return rs.is(i, changed, wouldChange) })
	owed := r.memory.owedTo(res.id)
	if fresh == kind.NoRefresh {
		return owed, suilv1.ChangeCause_CHANGE_CAUSE_OWED_REFRESH
	}
	return max(fresh, owed), suilv1.ChangeCause_CHANGE_CAUSE_REFRESH
}

// owed returns the refreshes that would be lost if the run ended now.
func (r *run) owed() []Owed {
	due := make(map[kind.ID]kind.Refresh)
	for _, res := range r.resources {
		if !r.results.converged(res.index) {
			fresh := res.refreshBy(func(i int) bool { return r.resources[i].touched })
			due[res.id] = max(fresh, r.memory.owedTo(res.id))
		}
	}
	for _, omitted := range r.catalog.Omitted {
		due[idOf(omitted.ID)] = r.memory.owedTo(idOf(omitted.ID))
	}
	for _, res := range r.resources {
		for _, omitted := range res.OmittedRefreshes {
			if res.touched {
				due[omitted.ID] = max(due[omitted.ID], Owed{Reload: omitted.Reload}.refresh())
			}
		}
	}

	var owed []Owed
	for id, refresh := range due {
		if refresh != kind.NoRefresh {
			owed = append(owed, Owed{ID: id, Reload: refresh == kind.Reload})
		}
	}
	slices.SortFunc(owed, func(a, b Owed) int { return compareIDs(a.ID, b.ID) })
	return owed
}
