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
// node, so the server stores it, as JSON with these names.
type Memory struct {
	// Owed holds the refreshes that a change called for, and that have not succeeded.
	Owed []Owed `json:"owed,omitempty"`
	// SensitivePaths holds a digest of each path or attribute that has had a secret in it.
	SensitivePaths []string `json:"sensitive_paths,omitempty"`
	// Managed holds the resources that have been applied, and stay on the node.
	Managed []kind.ID `json:"managed,omitempty"`
	Owned   []Owned   `json:"owned,omitempty"`
}

// Owed is a refresh that a resource has yet to get.
type Owed struct {
	ID kind.ID `json:"id"`
	// Reload says that a reload is enough.
	Reload bool `json:"reload,omitempty"`
}

// Owned is a resource that is taken back when its module stops declaring it.
type Owned struct {
	ID     kind.ID `json:"id"`
	Module string  `json:"module"`
}

// record is the only code that reads and writes a node's Memory.
type record struct {
	store   Store
	catalog *catalog.Catalog
	// found is the memory as the run found it, and saved as the store has it now.
	found, saved Memory
	// owed holds the refreshes that were owed when the run began.
	owed map[kind.ID]kind.Refresh
	// sensitive grows as the run learns of links.
	sensitive *sensitivity
}

func loadRecord(ctx context.Context, store Store, c *catalog.Catalog) (record, error) {
	m, err := store.Memory(ctx)
	if err != nil {
		return record{}, refused(fmt.Errorf("read what earlier runs left: %w", err))
	}
	owed := make(map[kind.ID]kind.Refresh)
	for _, o := range m.Owed {
		owed[o.ID] = refreshOf(o.Reload)
	}
	return record{store: store, catalog: c, found: m, saved: m, owed: owed, sensitive: newSensitivity(m.SensitivePaths, c)}, nil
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
func (r *record) dropped(scope *kind.Scope, marks *executorv1.MarksState, logins []string) []Owned {
	all, running := slices.Clone(r.found.Owned), make(map[string]bool)
	for _, module := range r.catalog.Modules {
		running[module.Name] = true
		for _, id := range kind.Abandoned(marks, module.Name, scope, logins) {
			if !slices.ContainsFunc(all, func(o Owned) bool { return o.ID == id }) {
				all = append(all, Owned{ID: id, Module: module.Name})
			}
		}
	}
	slices.SortFunc(all, func(a, b Owned) int { return a.ID.Compare(b.ID) })
	return slices.DeleteFunc(all, func(o Owned) bool { return !running[o.Module] || scope.Declares(o.ID) })
}

// saveProgress stores what a later run must know if this one ends abruptly.
func (r *record) saveProgress(ctx context.Context, all resources) error {
	return r.save(ctx, all, r.saved.Managed)
}

// saveOutcome stores how the run leaves the node.
func (r *record) saveOutcome(ctx context.Context, all resources) error {
	before := setOf(r.found.Managed)
	var managed []kind.ID
	for _, res := range all {
		if kind.Lasting(res.Desired) && !res.release && !res.vacant && (before[res.id] || res.touched || res.converged()) {
			managed = append(managed, res.id)
		}
	}
	if r.catalog.Partial {
		managed = append(managed, r.leftOut(all)...)
	}
	slices.SortFunc(managed, kind.ID.Compare)
	return r.save(ctx, all, managed)
}

func (r *record) save(ctx context.Context, all resources, managed []kind.ID) error {
	m := Memory{Owed: r.stillOwed(all), SensitivePaths: r.sensitive.digests(), Managed: managed, Owned: r.stillOwned(all)}
	if slices.Equal(m.Owed, r.saved.Owed) && slices.Equal(m.SensitivePaths, r.saved.SensitivePaths) &&
		slices.Equal(m.Managed, r.saved.Managed) && slices.Equal(m.Owned, r.saved.Owned) {
		return nil
	}
	if err := r.store.SaveMemory(ctx, m); err != nil {
		return refused(fmt.Errorf("store the refreshes that are owed: %w", err))
	}
	r.saved = m
	return nil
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

// stillOwned returns what a later run might have to take back if this one ended now.
func (r *record) stillOwned(all resources) (owned []Owned) {
	for _, res := range all {
		if released := res.release && res.converged() && !res.unsettled; kind.Owned(res.Desired) && !released {
			owned = append(owned, Owned{ID: res.id, Module: res.Module})
		}
	}
	if r.catalog.Partial {
		inRun := idsOf(all)
		owned = append(owned, slices.DeleteFunc(slices.Clone(r.found.Owned), func(o Owned) bool { return inRun[o.ID] })...)
	}
	slices.SortFunc(owned, func(a, b Owned) int { return a.ID.Compare(b.ID) })
	return owned
}

// leftOut returns what earlier runs managed and this one does not.
func (r *record) leftOut(all resources) []kind.ID {
	inRun := idsOf(all)
	return slices.DeleteFunc(slices.Clone(r.found.Managed), func(id kind.ID) bool { return inRun[id] })
}

// unmanaged returns the resources that have left the catalogue, and that nothing removes.
func (r *record) unmanaged(all resources) (ids []*suilv1.ResourceId) {
	for _, id := range r.leftOut(all) {
		removesIt := func(res *resource) bool { return slices.Contains(res.removes, id.Name) }
		if !r.catalog.Partial && !slices.ContainsFunc(all, removesIt) {
			ids = append(ids, id.Proto())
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
