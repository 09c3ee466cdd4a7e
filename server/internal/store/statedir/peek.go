package statedir

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

// Peek is like View, but does not keep the store open. It returns false, without
// calling read, if there is no store yet or another process holds it.
func (f *Folder) Peek(ctx context.Context, read func(store.Reader) error) (bool, error) {
	if f.Held() {
		return true, f.held.View(ctx, read)
	}
	s, err := bolt.OpenToRead(f.path(storeFile), f.account)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, bolt.ErrLocked) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, errors.Join(s.View(ctx, read), s.Close())
}

// KnownFacts returns every node's last known facts, without keeping the store open.
// If another process holds the store, they come from the copy that the last Close made.
func (f *Folder) KnownFacts(ctx context.Context) (facts map[string]*suilv1.Facts, err error) {
	read, err := f.Peek(ctx, func(r store.Reader) (err error) {
		facts, err = r.AllFacts()
		return err
	})
	if read || err != nil {
		return facts, err
	}
	// The copy is a convenience, so a missing or damaged one means no facts.
	var copied storev1.FactSet
	if data, err := os.ReadFile(f.path(factsFile)); err == nil && proto.Unmarshal(data, &copied) == nil {
		facts = copied.GetFacts()
	}
	return facts, nil
}

// copyFacts writes the copy that KnownFacts falls back on. Losing it is harmless, so there is no fsync.
func (f *Folder) copyFacts() error {
	facts, err := store.Get(context.Background(), f.held, store.Reader.AllFacts)
	if err != nil {
		return err
	}
	data, err := proto.Marshal(&storev1.FactSet{Facts: facts})
	if err != nil {
		return err
	}
	return os.WriteFile(f.path(factsFile), data, 0o600)
}
