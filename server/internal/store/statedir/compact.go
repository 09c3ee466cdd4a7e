package statedir

import (
	"errors"
	"io/fs"
	"path/filepath"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/bolt"
)

// Compact gives the free space of the store in dir back to the file system. No process may hold the store.
func Compact(dir string) (bolt.Sizes, error) {
	if err := refuseLostStore(dir); err != nil {
		return bolt.Sizes{}, err
	}
	sizes, err := bolt.Compact(filepath.Join(dir, storeFile))
	switch {
	case errors.Is(err, bolt.ErrLocked):
		return sizes, fault.Unavailable.Errorf("%s", inUse(dir).Error()).Hint("stop it, compact the store, and start it again")
	case errors.Is(err, fs.ErrNotExist):
		return sizes, fault.NotFound.Errorf("there is no store in %s", dir)
	}
	return sizes, err
}
