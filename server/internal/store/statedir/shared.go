package statedir

import (
	"context"
	"os"
	"path/filepath"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// Shared is the state of a server whose store is a shared database. No process can
// lock another out of it, so Peek always reads.
type Shared struct{ store.Store }

// NewShared makes the folder dir, for the server's own files, if it is missing.
// If the folder still has a store of its own, that is marked as out of date until it is opened again.
func NewShared(dir string, s store.Store) (Shared, error) {
	if _, err := os.Stat(filepath.Join(dir, storeFile)); err == nil && !hasMoved(dir) {
		return Shared{s}, os.WriteFile(filepath.Join(dir, movedFile), nil, 0o600)
	}
	return Shared{s}, create(dir)
}

// Peek calls View, and returns true.
func (s Shared) Peek(ctx context.Context, read func(store.Reader) error) (bool, error) {
	return true, s.View(ctx, read)
}

// KnownFacts returns every node's last known facts.
func (s Shared) KnownFacts(ctx context.Context) (map[string]*suilv1.Facts, error) {
	return store.Get(ctx, s, store.Reader.AllFacts)
}
