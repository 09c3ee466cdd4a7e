package route

import (
	"context"
	"fmt"

	"suil.dev/suil/server/internal/store"
)

// hostKeys keeps the SSH host keys that were accepted on first contact.
type hostKeys struct{ store store.Store }

func (h hostKeys) Accepted(ctx context.Context, address string) (string, error) {
	return store.Optional(store.Get(ctx, h.store, func(r store.Reader) (string, error) { return r.HostKey(address) }))
}

func (h hostKeys) Accept(ctx context.Context, address, key string) error {
	return h.store.Update(ctx, func(tx store.Tx) error {
		accepted, err := store.Optional(tx.HostKey(address))
		if err != nil {
			return err
		}
		if accepted != "" && accepted != key {
			return fmt.Errorf("another host key has just been accepted for %s", address)
		}
		return tx.PutHostKey(address, key)
	})
}
