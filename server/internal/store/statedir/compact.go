package statedir

import (
	"errors"
	"path/filepath"

	"suil.dev/suil/server/internal/store/bolt"
)

// Compact gives the free space of the store in dir back to the file system. No process may hold the store.
func Compact(dir string) (bolt.Sizes, error) {
	if err := requireStore(dir, ownTools); err != nil {
		return bolt.Sizes{}, err
	}
	sizes, err := bolt.Compact(filepath.Join(dir, storeFile))
	if errors.Is(err, bolt.ErrLocked) {
		return sizes, inUse(dir).Hint("stop it, compact the store, and start it again")
	}
	return sizes, err
}
