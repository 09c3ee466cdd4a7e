package serve

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/server/internal/store"
)

// seenFile keeps, in the state folder, the furthest position at which this server has seen its store.
// It has only what was committed, so it may lag, and a store that is behind it was rolled back.
// A file that is lost or cannot be written stops nothing: a rollback then counts only as a gap.
type seenFile struct {
	path    string
	log     *slog.Logger
	written *storev1.Position
	failing bool
}

// newSeenFile gives each sort of store its own file, since a migration leaves two stores with one id.
func newSeenFile(c Config) *seenFile {
	name := "store.seen"
	if c.Store != "" {
		name = "database.seen"
	}
	return &seenFile{path: filepath.Join(c.State, name), log: c.Log}
}

// check marks a store that has fallen behind the file as restored, and returns its position.
// That is past every other server's file too, so one rollback is marked once.
func (f *seenFile) check(ctx context.Context, s store.Store) (*storev1.Position, error) {
	seen := f.read(ctx)
	var p *storev1.Position
	rolledBack := func(r store.Reader) (_ bool, err error) {
		if p, err = r.Position(); err != nil {
			return false, err
		}
		return store.Lacks(r, p, seen)
	}
	if lacks, err := store.Get(ctx, s, rolledBack); err != nil || !lacks {
		f.written = seen
		return p, err
	}
	f.log.WarnContext(ctx, "the store was rolled back: it lacks changes that this server has seen", "file", f.path)
	err := s.Update(ctx, func(tx store.Tx) (err error) {
		if lacks, err := rolledBack(tx); err != nil || !lacks {
			return err // Another server came first.
		}
		if err := tx.MarkRestored(); err != nil {
			return err
		}
		p, err = tx.Position()
		return err
	})
	return p, err
}

func (f *seenFile) read(ctx context.Context) *storev1.Position {
	seen := new(storev1.Position)
	data, err := os.ReadFile(f.path)
	if err == nil {
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, seen)
	}
	if err == nil {
		return seen
	}
	if !errors.Is(err, fs.ErrNotExist) {
		f.log.WarnContext(ctx, "cannot tell whether the store was rolled back", "file", f.path, "error", err)
	}
	return nil
}

// note writes a position down, unless the file has it or a later one.
func (f *seenFile) note(ctx context.Context, p *storev1.Position) {
	if p.GetStore() == "" || proto.Equal(p, f.written) || store.Behind(p, f.written) {
		return
	}
	data, err := protojson.Marshal(p)
	if err == nil {
		err = atomicfile.Replace(f.path, data, 0o600)
	}
	if err == nil {
		f.written = p
	} else if !f.failing {
		f.log.WarnContext(ctx, "cannot note how far the store has come", "error", err)
	}
	f.failing = err != nil
}
