package statedir

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// Shared is the state of a server whose store lies outside its folder. No
// process keeps another out of it, so a peek always reads.
type Shared struct{ store.Store }

// NewShared makes the folder dir, for the server's own files, if it is missing.
func NewShared(dir string, s store.Store) (Shared, error) {
	return Shared{s}, create(dir)
}

// Peek is as for Folder.
func (s Shared) Peek(ctx context.Context, read func(store.Reader) error) (bool, error) {
	return true, s.View(ctx, read)
}

// KnownFacts is as for Folder.
func (s Shared) KnownFacts(ctx context.Context) (map[string]*suilv1.Facts, error) {
	return store.Get(ctx, s, store.Reader.AllFacts)
}
