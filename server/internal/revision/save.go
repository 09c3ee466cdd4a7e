package revision

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
)

// Save stores a revision if it is not stored yet. It calls also in the
// transaction that completes it.
func (l *Library) Save(ctx context.Context, revision *Revision, actor string, also func(store.Tx) error) error {
	loader := store.NewLoader(l.options.Store)
	if !revision.stored.Load() {
		if err := l.addMissingFiles(ctx, loader, revision.snapshot); err != nil {
			return err
		}
	}
	err := loader.Flush(ctx, func(tx store.Tx) error {
		if err := putRecord(tx, revision, actor); err != nil {
			return err
		}
		return also(tx)
	})
	if err == nil {
		revision.stored.Store(true)
	}
	return err
}

func (l *Library) addMissingFiles(ctx context.Context, loader *store.Loader, snap *snapshot.Snapshot) error {
	var missing []snapshot.File
	err := l.options.Store.View(ctx, func(r store.Reader) error {
		for _, file := range snap.Files() {
			has, err := store.HasFile(r, file.Sum, file.Size)
			if err != nil {
				return err
			}
			if !has {
				missing = append(missing, file)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, file := range missing {
		if err := addFile(ctx, loader, snap, file); err != nil {
			return fmt.Errorf("store %s: %w", file.Path, err)
		}
	}
	return nil
}

func addFile(ctx context.Context, loader *store.Loader, snap *snapshot.Snapshot, file snapshot.File) error {
	content, err := snap.OpenContent(file)
	if err != nil {
		return err
	}
	defer content.Close()
	return loader.Add(ctx, file.Sum, file.Size, content)
}

type recordTx interface {
	store.RevisionTx
	store.ContentTx
}

func putRecord(tx recordTx, revision *Revision, actor string) error {
	record, err := store.Optional(tx.Revision(revision.ID))
	if err != nil {
		return err
	}
	if record == nil {
		manifest, err := putManifest(tx, revision.snapshot.Files())
		if err != nil {
			return err
		}
		record = &storev1.Revision{Manifest: manifest, Confined: true, Info: &suilv1.Revision{
			Id:        revision.ID,
			CreatedAt: timestamppb.Now(),
			CreatedBy: actor,
			FileCount: int32(len(revision.snapshot.Files())),
			SizeBytes: revision.snapshot.Size(),
		}}
	}
	record.Confined = record.GetConfined() && revision.Confined
	if revision.fromFolder {
		record.Info.Commit = cmp.Or(revision.Commit, record.GetInfo().GetCommit())
	}
	return tx.PutRevision(record)
}

func putManifest(tx store.ContentTx, files []snapshot.File) (sum string, err error) {
	var manifest storev1.Manifest
	for _, file := range files {
		manifest.Files = append(manifest.Files, &storev1.File{Path: file.Path, Size: file.Size, Sum: file.Sum, Executable: file.Executable})
	}
	return store.PutMessage(tx, &manifest)
}

func readManifest(r store.ContentReader, sum string) ([]snapshot.File, error) {
	var manifest storev1.Manifest
	if err := store.Decode(r, sum, &manifest); err != nil {
		return nil, err
	}
	var files []snapshot.File
	for _, file := range manifest.GetFiles() {
		files = append(files, snapshot.File{Path: file.GetPath(), Size: file.GetSize(), Sum: file.GetSum(), Executable: file.GetExecutable()})
	}
	return files, nil
}
