package converge

import (
	"slices"

	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// owedAs returns the id under which a refresh of a catalogue's resource is stored. A service is the same
// whoever declares it. But a task's action only shares a name with the site's, and cannot stand in for it.
func owedAs(c *catalog.Catalog, res *catalog.Resource) kind.ID {
	id := kind.IDOf(res.ID)
	if c.Once && kind.IsAction(res.Desired) {
		id.Name = res.Module + ": " + id.Name
	}
	return id
}

// owedOnce splits the stored refreshes into those that a catalogue which is applied once can pay,
// by its own ids, and the others.
func owedOnce(c *catalog.Catalog, stored []Owed) (own, others []Owed) {
	ids := make(map[kind.ID]kind.ID, len(c.Resources))
	for _, res := range c.Resources {
		ids[owedAs(c, res)] = kind.IDOf(res.ID)
	}
	for _, o := range stored {
		if id, declared := ids[o.ID]; declared {
			o.ID = id
			own = append(own, o)
		} else {
			others = append(others, o)
		}
	}
	return own, others
}

// afterOnce corrects the memory that a catalogue which is applied once would leave. It
// manages nothing, and what is owed to the resources that it does not have stays owed.
func (r *record) afterOnce(m Memory) Memory {
	for i, o := range m.Owed {
		if j := slices.IndexFunc(r.catalog.Resources, func(res *catalog.Resource) bool { return kind.IDOf(res.ID) == o.ID }); j >= 0 {
			m.Owed[i].ID, m.Owed[i].OfTask = owedAs(r.catalog, r.catalog.Resources[j]), true
		}
	}
	_, others := owedOnce(r.catalog, r.found.Owed)
	others = slices.DeleteFunc(others, func(o Owed) bool { return !o.OfTask && r.boot.follows(o.BootID) })
	m.Owed, m.Resources = append(m.Owed, others...), r.found.Resources
	return m
}

// owedToTasks returns the refreshes that tasks have left, and that the site's catalogue can neither pay nor owes itself.
func (r *record) owedToTasks(ofSite []Owed) []Owed {
	return slices.DeleteFunc(slices.Clone(r.found.Owed), func(o Owed) bool {
		return !o.OfTask || slices.ContainsFunc(ofSite, func(other Owed) bool { return other.ID == o.ID }) ||
			slices.ContainsFunc(r.catalog.Resources, func(res *catalog.Resource) bool { return kind.IDOf(res.ID) == o.ID })
	})
}
