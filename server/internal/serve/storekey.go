package serve

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/store"
)

// StoreKeyFile is the file in the state folder that holds the [secret.StoreKey].
const StoreKeyFile = "store.key"

func (c Config) storeKeyFile() string {
	return cmp.Or(c.StoreKey, filepath.Join(c.State, StoreKeyFile))
}

// OpenStoreKey reads the key of a store, and makes it if the store has none yet.
// Servers that share a store must have the same key, so any other is an error.
func (c Config) OpenStoreKey(ctx context.Context, s store.Store) (key *secret.StoreKey, err error) {
	if c.Store == "" {
		// Reading the store takes the state folder's lock.
		err = s.View(ctx, func(store.Reader) error {
			if _, err := os.Stat(c.storeKeyFile()); errors.Is(err, fs.ErrNotExist) && !c.Embedded {
				c.Log.InfoContext(ctx, "making a new store key", "file", c.storeKeyFile(), "hint", "if the store had one, add that to the file as a second line")
			}
			key, err = secret.EnsureStoreKey(c.storeKeyFile())
			return err
		})
		return key, err
	}
	// Only one server at a time is in this transaction, so several can safely share one key file.
	err = s.Update(ctx, func(tx store.Tx) error {
		key, err = c.sharedKey(tx)
		return err
	})
	return key, err
}

// CheckStoreKey verifies the key's file. One that is missing is only a warning, since the store may never have needed it.
func (c Config) CheckStoreKey() error {
	_, err := secret.ReadStoreKey(c.storeKeyFile())
	if errors.Is(err, fs.ErrNotExist) {
		c.Log.Warn("the store key is missing, so nothing that it sealed can be opened", "file", c.storeKeyFile(), "hint", "if the store had one, put your copy back")
	} else if err != nil {
		return fault.Errorf("%w", err).Hint("put your copy of the key back")
	}
	return nil
}

// sharedKey returns this server's key, if it opens what the store's key sealed.
func (c Config) sharedKey(tx store.Tx) (*secret.StoreKey, error) {
	proof, err := store.Optional(tx.KeyProof())
	if proof == nil && err == nil {
		proof, err = store.Optional(tx.Authority())
	}
	if err != nil {
		return nil, err
	}
	if proof == nil {
		return c.adoptKey(tx)
	}
	key, err := secret.ReadStoreKey(c.storeKeyFile())
	if err == nil {
		_, err = key.Open(proof)
	}
	if err != nil {
		return nil, fault.Errorf("open what the database holds sealed: %w", err).
			Hint("copy %s from the state folder of the first server to %s; if every copy is lost, run suild reset-key", StoreKeyFile, c.storeKeyFile())
	}
	return key, nil
}

// adoptKey makes this server's key the one that all servers of the store must have.
func (c Config) adoptKey(tx store.Tx) (*secret.StoreKey, error) {
	key, err := secret.EnsureStoreKey(c.storeKeyFile())
	if err != nil {
		return nil, err
	}
	proof, err := key.Seal([]byte(StoreKeyFile))
	if err != nil {
		return nil, err
	}
	return key, tx.PutKeyProof(proof)
}

// ResetStoreKey gives a shared store this server's key, or a new one, in place of a key
// that is lost. The shared certificate authority goes with the lost key.
func (c Config) ResetStoreKey(ctx context.Context) error {
	s, err := OpenState(ctx, c)
	if err != nil {
		return err
	}
	err = s.Update(ctx, func(tx store.Tx) error {
		if _, err := c.sharedKey(tx); err == nil {
			return fault.Errorf("%s is the database's key already", c.storeKeyFile()).Hint("copy it to the other servers")
		}
		_, err := c.adoptKey(tx)
		return errors.Join(err, tx.DeleteAuthority())
	})
	return errors.Join(err, s.Close())
}

// lazyStoreKey returns a function that opens the store's key when it is first needed.
// It tries again after a failure, such as a state folder that another process holds.
func (c Config) lazyStoreKey(s store.Store) func(context.Context) (*secret.StoreKey, error) {
	var (
		mu  sync.Mutex
		key *secret.StoreKey
	)
	return func(ctx context.Context) (*secret.StoreKey, error) {
		mu.Lock()
		defer mu.Unlock()
		if key == nil {
			opened, err := c.OpenStoreKey(ctx, s)
			if err != nil {
				return nil, err
			}
			key = opened
		}
		return key, nil
	}
}
