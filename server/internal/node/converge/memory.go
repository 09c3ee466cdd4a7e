package converge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
)

// Memory is what one apply to a node leaves for the next. Nothing stays on the
// node, so the server keeps it.
type Memory struct {
	// Owed holds the refreshes that a change called for, and that have not succeeded.
	Owed []Owed `json:"owed,omitempty"`
	// SensitivePaths holds the digest of every path, and every attribute without
	// one, that has had a secret in it.
	SensitivePaths []string `json:"sensitive_paths,omitempty"`
	// Managed holds the resources that have been applied, and stay on the node.
	Managed []kind.ID `json:"managed,omitempty"`
	// Owned holds the resources that go when their modules stop declaring them.
	Owned []Owned `json:"owned,omitempty"`
}

// Owed is a refresh that a resource has yet to get.
type Owed struct {
	ID kind.ID `json:"id"`
	// Reload says that a reload will do.
	Reload bool `json:"reload,omitempty"`
}

func (o Owed) refresh() kind.Refresh {
	if o.Reload {
		return kind.Reload
	}
	return kind.Restart
}

func (m Memory) owedTo(id kind.ID) kind.Refresh {
	if i := slices.IndexFunc(m.Owed, func(o Owed) bool { return o.ID == id }); i >= 0 {
		return m.Owed[i].refresh()
	}
	return kind.NoRefresh
}

func (m Memory) equal(other Memory) bool {
	return slices.Equal(m.Owed, other.Owed) && slices.Equal(m.SensitivePaths, other.SensitivePaths) &&
		slices.Equal(m.Managed, other.Managed) && slices.Equal(m.Owned, other.Owned)
}

func (r *run) recall(ctx context.Context) (err error) {
	if r.memory, err = r.Store.Memory(ctx); err != nil {
		return refused(fmt.Errorf("read what earlier runs left: %w", err), "")
	}
	r.saved = r.memory
	r.gatherSensitivePaths()
	r.addReleases()
	return nil
}

// rememberBefore stores what a stage will owe before it is sent, so that no
// crash can come between a change and the record of its refresh.
func (r *run) rememberBefore(ctx context.Context, s *stage) error {
	for _, step := range s.steps {
		for _, res := range step.members {
			res.touched = !isCheck(step.operations[0].Operation)
		}
	}
	err := r.remember(ctx, r.saved.Managed)
	if err != nil {
		for _, res := range s.resources {
			res.touched = false
		}
		r.skipBlocked(s)
	}
	return err
}

// rememberOutcome stores how the run leaves the node.
func (r *run) rememberOutcome(ctx context.Context) error {
	before := setOf(r.memory.Managed)
	var managed []kind.ID
	for _, res := range r.resources {
		if kind.Lasting(res.Desired) && !res.release && !res.vacant && (before[res.id] || res.touched || r.results.converged(res.index)) {
			managed = append(managed, res.id)
		}
	}
	if r.catalog.Partial {
		managed = append(managed, r.leftOut()...)
	}
	slices.SortFunc(managed, compareIDs)
	return r.remember(ctx, managed)
}

func (r *run) remember(ctx context.Context, managed []kind.ID) error {
	m := Memory{Owed: r.owed(), SensitivePaths: slices.Sorted(maps.Keys(r.sensitivePaths)), Managed: managed, Owned: r.owned()}
	if m.equal(r.saved) {
		return nil
	}
	if err := r.Store.SaveMemory(ctx, m); err != nil {
		return refused(fmt.Errorf("store the refreshes that are owed: %w", err), "")
	}
	r.saved = m
	return nil
}

// leftOut returns what earlier runs managed and this one does not.
func (r *run) leftOut() []kind.ID {
	declared := make(map[kind.ID]bool)
	for _, res := range r.resources {
		declared[res.id] = true
	}
	return slices.DeleteFunc(slices.Clone(r.memory.Managed), func(id kind.ID) bool { return declared[id] })
}

// unmanaged returns the resources that have left the catalogue, and stay on the node.
func (r *run) unmanaged() []*suilv1.ResourceId {
	if r.catalog.Partial {
		return nil
	}
	var ids []*suilv1.ResourceId
	for _, id := range r.leftOut() {
		if !r.purged[id.Name] {
			ids = append(ids, &suilv1.ResourceId{Kind: id.Kind, Name: id.Name})
		}
	}
	return ids
}

func compareIDs(a, b kind.ID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
