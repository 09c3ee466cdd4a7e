package serve

import (
	"context"
	"errors"
	"time"

	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
)

// noteEvery is how often a central server brings its [seenFile] up to date.
const noteEvery = time.Second

// Restored is closed once the store has been restored under the server, which must then be
// closed and started again. Only a shared store can be, since any other is locked.
func (i *Instance) Restored() <-chan struct{} {
	if i.fence == nil {
		return nil
	}
	return i.fence.Restored()
}

// noticeRestore acts on whatever restored a store before it was opened, and fences a shared one against later restores.
func (i *Instance) noticeRestore(ctx context.Context, c Config, s store.Store) error {
	if !c.Embedded {
		if err := ensurePosition(ctx, s); err != nil {
			return err
		}
	}
	p, err := i.seen.check(ctx, s)
	if err != nil {
		return err
	}
	if i.shared != nil {
		i.fence = i.shared.Fence(p) // This comes first, so that no mark can slip between the two.
	}
	return c.AfterRestore(ctx, s)
}

// ensurePosition gives a store its id, without which a copy of it could not be known for an earlier state.
func ensurePosition(ctx context.Context, s store.Store) error {
	if p, err := store.Get(ctx, s, store.Reader.Position); err != nil || p.GetStore() != "" {
		return err
	}
	return s.Update(ctx, store.Tx.MoveOn)
}

// notePosition brings the [seenFile] up to date, if the store is open.
func (i *Instance) notePosition(ctx context.Context) {
	if i.shared == nil && !i.folder.Held() {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, noteEvery)
	defer cancel()
	p, _ := store.Get(bounded, i.Backend.State, store.Reader.Position) // Every other use of the store reports a failure.
	if i.fence != nil {
		p = i.fence.Seen()
	}
	i.seen.note(ctx, p)
}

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
