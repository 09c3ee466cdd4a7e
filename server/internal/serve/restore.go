package serve

import (
	"context"
	"errors"

	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
)

// AfterRestore does nothing unless the store was restored or copied. Then it suspends all that
// may have been taken back since: tokens, and what [rollout.AfterRestore] does.
func (c Config) AfterRestore(ctx context.Context, s store.Store) error {
	if calendar, err := store.Optional(store.Get(ctx, s, store.Reader.Calendar)); !calendar.GetRestored() {
		return err
	}
	c.Log.WarnContext(ctx, "the store was restored or copied: each node is only audited until its next apply, and any tokens are suspended",
		"hint", "log in with the new admin.token that suild writes, see `suilctl token list`, and run `suilctl token reinstate NAME` for each that should work")
	return s.Update(ctx, func(tx store.Tx) error {
		if calendar, err := tx.Calendar(); !calendar.GetRestored() {
			return err // Another server came first.
		}
		return errors.Join(token.SuspendAll(tx), rollout.AfterRestore(tx))
	})
}
