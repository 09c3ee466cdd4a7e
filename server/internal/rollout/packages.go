package rollout

import (
	"context"

	"suil.dev/suil/server/internal/ledger/packages"
	"suil.dev/suil/server/internal/node/installed"
	"suil.dev/suil/server/internal/store"
)

// watchPackages returns a watch that starts from the packages which the store has for the node.
func (j *nodeJob) watchPackages(ctx context.Context) (*installed.Watch, error) {
	known, err := store.Get(ctx, j.run.store, func(r store.Reader) (installed.Mark, error) { return packages.Known(r, j.name) })
	return installed.NewWatch(known), err
}

// recordPackages stores what a watch has found, unless the store has it already.
func (j *nodeJob) recordPackages(watch *installed.Watch) {
	if list, news := watch.Result(); news {
		update := packages.NewUpdate(j.name, list)
		j.journal.later(func(tx store.Tx) error { return update.Put(tx) })
	}
}
