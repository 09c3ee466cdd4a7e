package converge

import (
	"context"
	"fmt"
	"maps"
	"slices"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// Memory is what one apply to a node leaves for the next. Nothing stays on the
// node, so the server stores it.
type Memory struct {
	// Owed holds the refreshes that a change called for, and that have not succeeded.
	Owed []Owed
	// Resources holds what has been applied, by id.
	Resources []Managed
	// SensitivePaths holds a digest of each path or attribute that has had a secret in it.
	SensitivePaths []string
}

// Owed is a refresh that a resource has yet to get.
type Owed struct {
	ID kind.ID
	// Reload says that a reload is enough.
	Reload bool
}

// Managed is a resource that has been applied to a node.
type Managed struct {
	ID kind.ID
	// Created says that Suil is known to have created it.
	Created bool
	// Lasting says that it stays on the node when it leaves the catalogue.
	Lasting bool
	// Owner, if set, is a module. The resource is taken back when that stops declaring it.
	Owner string
}

// record is the only code that reads and writes a node's Memory.
type record struct {
	store   Store
	catalog *catalog.Catalog
	// found is the memory as the run found it, and saved as the store has it now.
	found, saved Memory
	// owed holds the refreshes that were owed when the run began.
	owed map[kind.ID]kind.Refresh
	// changed is what the store was last told by SetChanged.
	changed bool
	// sensitive grows as the run learns of links.
	sensitive *sensitivity
}

func loadRecord(ctx context.Context, job Job, c *catalog.Catalog) (record, error) {
	m, err := job.Store.Memory(ctx)
	if err != nil {
		return record{}, refused(fmt.Errorf("read what earlier runs left: %w", err))
	}
	owed := make(map[kind.ID]kind.Refresh)
	for _, o := range m.Owed {
		owed[o.ID] = refreshOf(o.Reload)
	}
	sensitive := newSensitivity(NewPlaces(job.Key, m.SensitivePaths), c)
	return record{store: job.Store, catalog: c, found: m, saved: m, owed: owed, sensitive: sensitive}, nil
}

func (r *record) created() map[kind.ID]bool {
	created := make(map[kind.ID]bool)
	for _, m := range r.found.Resources {
		created[m.ID] = m.Created
	}
	return created
}

func refreshOf(reload bool) kind.Refresh {
	if reload {
		return kind.Reload
	}
	return kind.Restart
}

// dropped returns the owned resources that their modules no longer declare,
// whether the store or only the node's marks tell of them. A module that has
// itself left the node drops nothing.
func (r *record) dropped(scope *kind.Scope, marks *executorv1.MarksState, logins []string) []Managed {
	all, running := slices.DeleteFunc(slices.Clone(r.found.Resources), func(m Managed) bool { return m.Owner == "" }), make(map[string]bool)
	for _, module := range r.catalog.Modules {
		running[module.Name] = true
		for _, id := range kind.Abandoned(marks, module.Name, scope, logins) {
			if !slices.ContainsFunc(all, func(m Managed) bool { return m.ID == id }) {
				all = append(all, Managed{ID: id, Owner: module.Name})
			}
		}
	}
	slices.SortFunc(all, Managed.compare)
	return slices.DeleteFunc(all, func(m Managed) bool { return !running[m.Owner] || scope.Declares(m.ID) })
}

func (m Managed) compare(other Managed) int { return m.ID.Compare(other.ID) }

// saveProgress stores what a later run must know if this one ends abruptly.
func (r *record) saveProgress(ctx context.Context, all resources) error {
	return r.save(ctx, all, false)
}

// saveOutcome stores how the run leaves the node.
func (r *record) saveOutcome(ctx context.Context, all resources) error { return r.save(ctx, all, true) }

func (r *record) save(ctx context.Context, all resources, final bool) error {
	if changed := slices.ContainsFunc(all, func(res *resource) bool { return res.touched }); changed != r.changed {
		if err := r.store.SetChanged(ctx, changed); err != nil {
			return refused(fmt.Errorf("store whether the node is being changed: %w", err))
		}
		r.changed = changed
	}
	m := Memory{Owed: r.stillOwed(all), Resources: r.managed(all, final), SensitivePaths: r.sensitive.stored()}
	if slices.Equal(m.Owed, r.saved.Owed) && slices.Equal(m.Resources, r.saved.Resources) && slices.Equal(m.SensitivePaths, r.saved.SensitivePaths) {
		return nil
	}
	if err := r.store.SaveMemory(ctx, m); err != nil {
		return refused(fmt.Errorf("store the refreshes that are owed: %w", err))
	}
	r.saved = m
	return nil
}

// managed returns the resources to remember. What lasts on the node, and who created
// it, is known only at the end. What may have to be taken back is recorded at once.
func (r *record) managed(all resources, final bool) []Managed {
	byID := make(map[kind.ID]Managed)
	for _, m := range r.found.Resources {
		if !r.catalog.Partial {
			m.Owner = ""
		}
		byID[m.ID] = m
	}
	if final && !r.catalog.Partial {
		inRun := idsOf(all)
		maps.DeleteFunc(byID, func(id kind.ID, _ Managed) bool { return !inRun[id] })
	}
	for _, res := range all {
		m := byID[res.id]
		m.ID, m.Owner = res.id, ""
		if released := res.release && res.converged() && !res.unsettled; kind.Owned(res.Desired) && !released {
			m.Owner = res.Module
		}
		if final {
			m.Lasting = kind.Lasting(res.Desired) && !res.release && !res.vacant && (m.Lasting || res.touched || res.converged())
			m.Created = m.Lasting && (m.Created || res.creates && res.is(changed))
		}
		byID[res.id] = m
	}
	maps.DeleteFunc(byID, func(_ kind.ID, m Managed) bool { return !m.Lasting && m.Owner == "" })
	return slices.SortedFunc(maps.Values(byID), Managed.compare)
}

// stillOwed returns the refreshes that would be lost if the run ended now.
func (r *record) stillOwed(all resources) (owed []Owed) {
	due := make(map[kind.ID]kind.Refresh)
	for _, omitted := range r.catalog.Omitted {
		due[kind.IDOf(omitted.ID)] = r.owed[kind.IDOf(omitted.ID)]
	}
	touched := func(res *resource) bool { return res.touched }
	for _, res := range all {
		if !res.converged() {
			due[res.id] = max(res.refreshBy(touched), r.owed[res.id])
		}
	}
	for _, res := range all.where(touched) {
		for _, omitted := range res.OmittedRefreshes {
			due[omitted.ID] = max(due[omitted.ID], refreshOf(omitted.Reload))
		}
	}
	maps.DeleteFunc(due, func(_ kind.ID, refresh kind.Refresh) bool { return refresh == kind.NoRefresh })
	for _, id := range slices.SortedFunc(maps.Keys(due), kind.ID.Compare) {
		owed = append(owed, Owed{ID: id, Reload: due[id] == kind.Reload})
	}
	return owed
}

// unmanaged returns the resources that have left the catalogue, and that nothing removes.
func (r *record) unmanaged(all resources) (ids []*suilv1.ResourceId) {
	inRun := idsOf(all)
	for _, m := range r.found.Resources {
		removesIt := func(res *resource) bool { return slices.Contains(res.removes, m.ID.Name) }
		if m.Lasting && !inRun[m.ID] && !r.catalog.Partial && !slices.ContainsFunc(all, removesIt) {
			ids = append(ids, m.ID.Proto())
		}
	}
	return ids
}

func idsOf(all resources) map[kind.ID]bool {
	ids := make(map[kind.ID]bool, len(all))
	for _, res := range all {
		ids[res.id] = true
	}
	return ids
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
