package revision

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"

	"google.golang.org/protobuf/types/known/wrapperspb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// Pins fix the inputs of compiling that are no part of a site, so that a revision gives
// the same catalogues months later. Each is the sum of stored content.
type Pins struct {
	// Facts is the FactSet that lookups read. Empty means none.
	Facts string
	// Builtins is the built-in modules. Empty means this build's.
	Builtins string
}

// PinBuiltins stores this build's built-in modules, and returns their sum.
func (l *Library) PinBuiltins(tx store.ContentTx) (sum string, _ error) {
	content, err := l.builtins()
	if err != nil {
		return "", err
	}
	return content.Sum, content.Put(tx)
}

// OpenPinned returns a stored revision that compiles with the pinned inputs. The answers to
// its lookups are cached with it, since the schedule has a run for each node and each needs them.
func (l *Library) OpenPinned(ctx context.Context, id string, pins Pins) (*Revision, error) {
	own, err := l.builtins()
	if err != nil {
		return nil, err
	}
	if pins.Builtins == own.Sum {
		pins.Builtins = ""
	}
	revision, err := l.load(ctx, id)
	if err == nil && pins.Builtins != "" {
		files := revision.snapshot.Files()
		revision.content, err = l.cached(ctx, cacheKey{revision.ID, Pins{Builtins: pins.Builtins}}, func(ctx context.Context) (*content, error) {
			builtins, err := l.unpack(ctx, pins.Builtins)
			if err != nil {
				return nil, err
			}
			return l.newContent(files, nil, builtins)
		})
	}
	if err == nil && pins.Facts != "" {
		plain := revision.content
		revision.content, err = l.cached(ctx, cacheKey{revision.ID, pins}, func(ctx context.Context) (*content, error) {
			var set storev1.FactSet
			err := l.options.Store.View(ctx, func(r store.Reader) error { return store.Decode(r, pins.Facts, &set) })
			return plain.withFacts(site.FactsMap(set.GetFacts())), err
		})
	}
	return revision, err
}

// pack returns modules as a zip file with no compression, which the store adds.
func pack(modules fs.FS) (store.Content, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := fs.WalkDir(modules, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(modules, name)
		if err != nil {
			return err
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = member.Write(data)
		}
		return err
	})
	if err := errors.Join(err, archive.Close()); err != nil {
		return store.Content{}, err
	}
	return store.Encode(wrapperspb.Bytes(packed.Bytes()))
}

func (l *Library) unpack(ctx context.Context, sum string) (fs.FS, error) {
	var packed wrapperspb.BytesValue
	if err := l.options.Store.View(ctx, func(r store.Reader) error { return store.Decode(r, sum, &packed) }); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(packed.GetValue()), int64(len(packed.GetValue())))
}
