package revision

import (
	"context"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// Describe returns the revision that Open would.
func (l *Library) Describe(ctx context.Context, name string) (*suilv1.Revision, error) {
	revision, err := l.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	if l.options.Live && name == "" {
		files := revision.snapshot
		return &suilv1.Revision{
			Id: revision.ID, Commit: revision.Commit, Current: true, FileCount: int32(len(files.Files())), SizeBytes: files.Size(),
		}, nil
	}
	infos, err := l.describe(ctx, func(r store.Reader) ([]*storev1.Revision, error) {
		record, err := r.Revision(revision.ID)
		return []*storev1.Revision{record}, err
	})
	if err != nil {
		return nil, err
	}
	return infos[0], nil
}

// List lists the stored revisions, newest first.
func (l *Library) List(ctx context.Context, page store.Page[string]) ([]*suilv1.Revision, error) {
	_ = l.followBriefly(ctx, false) // A folder with errors leaves the list as it was.
	return l.describe(ctx, func(r store.Reader) ([]*storev1.Revision, error) { return r.Revisions(page) })
}

func (l *Library) describe(ctx context.Context, read func(store.Reader) ([]*storev1.Revision, error)) ([]*suilv1.Revision, error) {
	current, err := l.currentID(ctx)
	if err != nil {
		return nil, err
	}
	records, err := store.Get(ctx, l.options.Store, read)
	infos := make([]*suilv1.Revision, len(records))
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		infos[i] = record.GetInfo()
		infos[i].Current = infos[i].GetId() == current
	}
	return infos, nil
}

// currentID returns the id of the current revision, or "" if there is none.
func (l *Library) currentID(ctx context.Context) (string, error) {
	if !l.options.Live {
		return l.marked(ctx, store.MarkCurrent)
	}
	var id string
	// History stays readable while the folder is not.
	if snap, err := l.options.Folder.snapshot(ctx, false); err == nil {
		id = snap.ID()
	}
	return id, nil
}

func (l *Library) marked(ctx context.Context, mark store.Mark) (string, error) {
	return store.Optional(store.Get(ctx, l.options.Store, func(r store.Reader) (string, error) { return r.MarkedRevision(mark) }))
}
