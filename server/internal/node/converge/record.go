package converge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
)

// Memory is what one apply to a node leaves for the next. Nothing stays on the
// node, so the server stores it.
type Memory struct {
	// Owed holds the refreshes that a change called for, and that have not succeeded.
	Owed []Owed
	// Resources holds what has been applied, in that order. It is never modified in place.
	Resources []*kind.Applied
	// SensitivePaths holds a digest of each path or attribute that has had a secret in it.
	SensitivePaths []string
	// EditedPaths holds a digest of the path of each file that Suil has changed a part of.
	EditedPaths []string
	// FutileReboot stands for a need for a reboot that a reboot did not end, in the boot that followed.
	FutileReboot string
}

func (m Memory) equal(other Memory) bool {
	return slices.Equal(m.Owed, other.Owed) && m.FutileReboot == other.FutileReboot &&
		slices.Equal(m.SensitivePaths, other.SensitivePaths) && slices.Equal(m.EditedPaths, other.EditedPaths) &&
		slices.EqualFunc(m.Resources, other.Resources, func(a, b *kind.Applied) bool { return proto.Equal(a, b) })
}

// Owed is a refresh that a resource has yet to get.
type Owed struct {
	ID kind.ID
	// Reload says that a reload is enough.
	Reload bool
	// BootID is set for a reboot: the boot in which it became owed. Any other boot pays it.
	BootID string
	// OfTask says that it outlasts the runs of a site that does not have the resource.
	OfTask bool
	// Paid says that it is a task's reboot that has happened. It is kept so that resuming the task does not repeat it.
	Paid bool
}

// record is the only code that reads and writes a node's Memory.
type record struct {
	store   Store
	catalog *catalog.Catalog
	boot    *boot
	// found is the memory as the run found it, and saved as the store has it now.
	found, saved Memory
	// inventory starts as found.Resources, and learns what has left the catalogue.
	inventory *inventory
	digest    kind.Digester
	// owed holds the refreshes that were owed when the run began.
	owed map[kind.ID]kind.Refresh
	// changed is what the store was last told by SetChanged.
	changed bool
	// sensitive grows as the run learns of links.
	sensitive *sensitivity
}

func loadRecord(ctx context.Context, job Job, c *catalog.Catalog, b *boot) (record, error) {
	m, err := job.Store.Memory(ctx)
	if err != nil {
		return record{}, refused(fmt.Errorf("read what earlier runs left: %w", err))
	}
	payable, managed := m.Owed, m.Resources
	if c.Once {
		payable, _ = owedOnce(c, m.Owed)
		managed = nil
	}
	owed := make(map[kind.ID]kind.Refresh)
	for _, o := range payable {
		if b.follows(o.BootID) {
			b.paid[o.ID] = true
		} else {
			owed[o.ID] = refreshOf(o.Reload)
		}
	}
	b.futile = m.FutileReboot
	sensitive := newSensitivity(NewPlaces(job.Key, m.SensitivePaths), c)
	digest := func(text string) string {
		const length = 32 // Half of it is ample, and an archive has one for each member.
		return strings.TrimPrefix(job.Key.Digest("trace", text), "sha256:")[:length]
	}
	inventory := newInventory(managed, c.Site)
	inventory.restoring = job.Removals == Overlook
	return record{store: job.Store, catalog: c, boot: b, found: m, saved: m, inventory: inventory, digest: digest, owed: owed, sensitive: sensitive}, nil
}

func refreshOf(reload bool) kind.Refresh {
	if reload {
		return kind.Reload
	}
	return kind.Restart
}

// save stores what a later run must know if this one ends now.
func (r *record) save(ctx context.Context, all resources) error {
	if changed := slices.ContainsFunc(all, func(res *resource) bool { return res.touched }); changed != r.changed {
		if err := r.store.SetChanged(ctx, changed); err != nil {
			return refused(fmt.Errorf("store whether the node is being changed: %w", err))
		}
		r.changed = changed
	}
	m := Memory{
		Owed: r.stillOwed(all), Resources: r.inventory.after(all), SensitivePaths: r.sensitive.stored(), EditedPaths: r.edited(all),
		FutileReboot: r.boot.futile,
	}
	if r.catalog.Once {
		m = r.afterOnce(m)
	} else {
		m.Owed = append(m.Owed, r.owedToTasks(m.Owed)...)
	}
	for i, o := range m.Owed {
		m.Owed[i].Paid = o.Paid || r.boot.follows(o.BootID)
	}
	slices.SortFunc(m.Owed, func(a, b Owed) int { return a.ID.Compare(b.ID) })
	if m.equal(r.saved) {
		return nil
	}
	if err := r.store.SaveMemory(ctx, m); err != nil {
		return refused(fmt.Errorf("store what the node's next run must know: %w", err))
	}
	r.saved = m
	return nil
}

// edited returns EditedPaths, with the files that the run has changed a part of.
func (r *record) edited(all resources) []string {
	digests := slices.Clone(r.found.EditedPaths)
	for _, res := range all.where((*resource).mayHaveChanged) {
		for _, w := range res.writes {
			if w.Partly {
				digests = append(digests, r.digest(w.Path))
			}
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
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
			due[res.standsFor] = max(due[res.standsFor], res.refreshBy(touched), r.owed[res.id])
		}
		if res.deferred || kind.Reboots(res.Desired) && res.touched && !res.beforeBoot {
			due[res.standsFor] = kind.Restart
		}
	}
	for _, res := range all.where(touched) {
		for _, omitted := range res.OmittedRefreshes {
			if !res.beforeBoot || !r.isReboot(omitted.ID) {
				due[omitted.ID] = max(due[omitted.ID], refreshOf(omitted.Reload))
			}
		}
	}
	maps.DeleteFunc(due, func(_ kind.ID, refresh kind.Refresh) bool { return refresh == kind.NoRefresh })
	for _, id := range sortedIDs(due) {
		o := Owed{ID: id, Reload: due[id] == kind.Reload}
		if r.isReboot(id) {
			o.BootID = r.boot.id
		}
		owed = append(owed, o)
	}
	return owed
}

func (r *record) isReboot(id kind.ID) bool {
	return slices.ContainsFunc(slices.Concat(r.catalog.Resources, r.catalog.Omitted), func(res *catalog.Resource) bool {
		return kind.Reboots(res.Desired) && kind.IDOf(res.ID) == id
	})
}

// pay takes account of a new boot, which serves for every reboot that was owed.
func (r *record) pay(all resources) {
	maps.DeleteFunc(r.owed, func(id kind.ID, _ kind.Refresh) bool { return r.isReboot(id) })
	for _, res := range all {
		res.beforeBoot, res.deferred = res.touched, false
	}
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
