package converge

import (
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// Owned is a resource that is taken back when its module stops declaring it.
type Owned struct {
	ID     kind.ID `json:"id"`
	Module string  `json:"module"`
}

// addReleases ends the run's resources with one to take back each that its
// module has dropped. They follow nothing, so no failure keeps a leaver's keys
// in place. A module that has itself left the node takes nothing back.
func (r *run) addReleases() {
	for _, owned := range r.onceOwned() {
		if !r.runs(owned.Module) || r.scope.Declares(owned.ID) {
			continue
		}
		desired := kind.Release(owned.ID, r.scope)
		if desired == nil {
			continue
		}
		id := &suilv1.ResourceId{Kind: owned.ID.Kind, Name: owned.ID.Name}
		r.resources = append(r.resources, &resource{
			Resource: &catalog.Resource{ID: id, Desired: desired, Module: owned.Module},
			index:    len(r.resources), id: owned.ID, desired: desired, probes: keyed(desired.Probes()), release: true,
		})
	}
	r.results = newResults(r.resources)
}

// onceOwned returns what the store remembers as owned, and what only the node's marks tell of.
func (r *run) onceOwned() []Owned {
	all := slices.Clone(r.memory.Owned)
	marks := r.observer.answers(keyed([]*executorv1.Probe{kind.MarksProbe()}))[0].GetMarks()
	for _, module := range r.catalog.Modules {
		for _, id := range kind.Abandoned(marks, module.Name, r.scope, r.Login.Users) {
			if !slices.ContainsFunc(all, func(o Owned) bool { return o.ID == id }) {
				all = append(all, Owned{ID: id, Module: module.Name})
			}
		}
	}
	slices.SortFunc(all, func(a, b Owned) int { return compareIDs(a.ID, b.ID) })
	return all
}

func (r *run) runs(module string) bool {
	return slices.ContainsFunc(r.catalog.Modules, func(m catalog.Module) bool { return m.Name == module })
}

// owned returns what a later run would have to take back if this one ended now.
func (r *run) owned() []Owned {
	var all []Owned
	inRun := make(map[kind.ID]bool)
	for _, res := range r.resources {
		inRun[res.id] = true
		released := res.release && r.results.converged(res.index) && !slices.Contains(r.unsettled, res)
		if kind.Owned(res.Desired) && !released {
			all = append(all, Owned{ID: res.id, Module: res.Module})
		}
	}
	for _, owned := range r.memory.Owned {
		if r.catalog.Partial && !inRun[owned.ID] {
			all = append(all, owned)
		}
	}
	slices.SortFunc(all, func(a, b Owned) int { return compareIDs(a.ID, b.ID) })
	return all
}
