package rollout

import (
	"context"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
)

// keepPinned completes a task's new catalogue: its upgrades must leave the packages whose version the site
// states for the node. Otherwise the next apply, or the schedule's next run of the hold, would need a downgrade.
func (t *target) keepPinned(ctx context.Context, task *catalog.Catalog, facts *suilv1.Facts, probe converge.Prober) error {
	var upgrades []*kind.Upgrade
	for _, res := range task.Resources {
		if upgrade, ok := res.Desired.(*kind.Upgrade); ok {
			upgrades = append(upgrades, upgrade)
		}
	}
	if upgrades == nil {
		return nil
	}
	own, err := programs{}.compile(ctx, t, facts, probe)
	if err != nil {
		return err
	}
	held, err := store.Get(ctx, t.run.store, func(r store.Reader) (*suilv1.Catalog, error) { return heldCatalog(r, t.name) })
	if err != nil {
		return err
	}
	pinned := pinnedPackages(slices.Concat(own.Redacted.GetResources(), held.GetResources()))
	for _, upgrade := range upgrades {
		upgrade.Pinned = pinned
	}
	task.UsedFacts = catalog.FactSet{Names: slices.Concat(task.UsedFacts.Names, own.UsedFacts.Names), Facts: facts}
	return nil
}

// heldCatalog returns the catalogue that a node is held at. It is empty if the store has none.
func heldCatalog(r store.Reader, name string) (*suilv1.Catalog, error) {
	held := new(suilv1.Catalog)
	m, err := machine.Get(r, name)
	if sum := m.GetHold().GetCompiled().GetCatalog(); sum != "" {
		return store.Optional(held, store.Decode(r, sum, held))
	}
	return held, err
}

// pinnedPackages returns the sorted names of the packages that have a version, or a file that holds one.
func pinnedPackages(resources []*suilv1.Resource) (names []string) {
	isVersion := func(a *suilv1.Entry) bool {
		pins := a.GetKey() == "version" || a.GetKey() == "source" || a.GetKey() == "url"
		return pins && a.GetValue().GetStringValue()+a.GetValue().GetSecretDigest() != ""
	}
	for _, res := range resources {
		if res.GetId().GetKind() == "package" && slices.ContainsFunc(res.GetAttributes(), isVersion) {
			names = append(names, res.GetId().GetName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
