// Package retention keeps a store from growing without need. [Fold] removes a scheduled
// run that the next has repeated. [Sweep] removes the detail that has grown old: runs'
// events, most reports and catalogues, and fleet events. Only [SweepRows] touches the
// ledger's rows, and nothing touches revisions or the facts that nodes are held at.
//
// What will expire joins a queue when it ends, so nothing is searched for. The
// work is done in small transactions that each leave the store whole, so runs go
// on meanwhile, and any number of servers may sweep or die.
package retention

import (
	"cmp"
	"context"
	"time"

	"suil.dev/suil/server/internal/store"
)

const (
	// Default is the retention of a store that was never given one.
	Default = 14 * 24 * time.Hour
	// Least leaves a run's watchers the time to read its end.
	Least = time.Minute

	// batch is about how many records one transaction deals with.
	batch = 256
)

// Set makes the store keep detail for that long. The setting is kept in the store,
// so that a suilctl that opens it does not remove what its suild would keep.
func Set(ctx context.Context, s store.Store, retention time.Duration) error {
	return s.Update(ctx, func(tx store.Tx) error { return tx.PutRetention(retention) })
}

// Sweep removes all that has expired by now. If ctx ends first, the next sweep
// takes up the rest.
func Sweep(ctx context.Context, s store.Store, now time.Time) error {
	for {
		// Most sweeps find nothing, and should not cost a commit.
		found, err := store.Get(ctx, s, func(r store.Reader) (expired, error) { return findExpired(r, now) })
		if err != nil || found.empty() {
			return err
		}
		err = s.Update(ctx, func(tx store.Tx) error {
			found, err := findExpired(tx, now)
			if err != nil {
				return err
			}
			return found.remove(tx)
		})
		if err != nil {
			return err
		}
	}
}

func cutoff(r store.ExpiryReader, now time.Time) (time.Time, error) {
	retention, err := store.Optional(r.Retention())
	return now.Add(-cmp.Or(retention, Default)), err
}
