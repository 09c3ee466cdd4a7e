package revision

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/revision/recent"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
)

// keptReady is how many revisions stay parsed when nothing uses them.
const keptReady = 4

// Options configure a Library.
type Options struct {
	Store   store.Store
	Builtin fs.FS
	Keys    *secret.Keys
	// Folder is the server's own site folder. It may be nil, unless Live is set.
	Folder *Folder
	// Live makes the folder current as it stands, whether or not it compiles,
	// and leaves the store alone until a run needs it.
	Live bool
	Log  *slog.Logger
}

// Library finds revisions. It is safe for concurrent use.
type Library struct {
	options  Options
	follower follower
	ready    *recent.Cache[string, *content] // by id
}

// NewLibrary returns a Library.
func NewLibrary(options Options) *Library {
	return &Library{options: options, ready: recent.New[string, *content](keptReady)}
}

// Open returns the revision whose id starts with name, or the current one if
// name is empty.
func (l *Library) Open(ctx context.Context, name string) (*Revision, error) {
	if name != "" {
		return l.load(ctx, name)
	}
	if l.options.Live {
		snap, err := l.options.Folder.snapshot(ctx, true)
		if err != nil {
			return nil, err
		}
		return l.adopt(snap)
	}
	warning := l.follow(ctx, true)
	revision, err := l.load(ctx, "")
	switch {
	case fault.CodeOf(err) == fault.Precondition && warning != nil:
		return nil, warning.cause
	case err != nil:
		return nil, err
	case warning != nil:
		revision.Warning = warning.about(revision)
	}
	return revision, nil
}

// Reopen returns the current revision like Open, but a central server does not first
// look whether its folder has changed, which takes a while in a large site.
func (l *Library) Reopen(ctx context.Context) (*Revision, error) {
	if l.options.Live {
		return l.Open(ctx, "")
	}
	return l.load(ctx, "")
}

// Live reports whether the site folder is current as it stands.
func (l *Library) Live() bool { return l.options.Live }

// FromGit returns the site folder as it was at a Git commit.
func (l *Library) FromGit(ctx context.Context, ref string) (*Revision, error) {
	if !l.options.Live {
		return nil, fault.Invalid.Errorf("a central server does not read Git").Hint("push both sides as drafts, and compare those")
	}
	snap, err := l.options.Folder.at(ctx, ref)
	if err != nil {
		return nil, err
	}
	return l.adopt(snap)
}

// find returns the record that Open means by name.
func find(r store.Reader, name string) (*storev1.Revision, error) {
	if name == "" {
		id, err := r.MarkedRevision(store.MarkCurrent)
		if errors.Is(err, store.ErrNotFound) {
			return nil, fault.Precondition.Errorf("the server has no current revision").Hint("upload a site with `suilctl push`")
		}
		if err != nil {
			return nil, err
		}
		return r.Revision(id)
	}
	switch ids, err := r.FindRevisions(name, 2); {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, fault.NotFound.Errorf("there is no revision %q", name).Hint("`suilctl revisions` lists them")
	case len(ids) > 1:
		return nil, fault.Invalid.Errorf("more than one revision starts with %q", name)
	default:
		return r.Revision(ids[0])
	}
}

func (l *Library) load(ctx context.Context, name string) (*Revision, error) {
	var revision *Revision
	err := l.options.Store.View(ctx, func(r store.Reader) error {
		record, err := find(r, name)
		if err != nil {
			return err
		}
		revision = &Revision{ID: record.GetInfo().GetId(), Commit: record.GetInfo().GetCommit(), Confined: record.GetConfined()}
		revision.content, err = l.ready.Get(revision.ID, func() (*content, error) {
			files, err := readManifest(r, record)
			if err != nil {
				return nil, err
			}
			return l.newContent(files, nil)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	revision.stored.Store(true)
	return revision, nil
}

// adopt returns a snapshot of the server's own as a revision, without storing it.
func (l *Library) adopt(snap *snapshot.Snapshot) (*Revision, error) {
	c, err := l.ready.Get(snap.ID(), func() (*content, error) { return l.newContent(snap.Files(), snap) })
	return &Revision{ID: snap.ID(), Commit: snap.Commit(), content: c}, err
}

// newContent reads files from origin until they are stored. Origin is nil if they are.
func (l *Library) newContent(files []snapshot.File, origin *snapshot.Snapshot) (c *content, err error) {
	c = &content{}
	c.stored.Store(origin == nil)
	c.snapshot, err = snapshot.New(files, "", func(file snapshot.File) (snapshot.Content, error) {
		if c.stored.Load() {
			return store.OpenFile(l.options.Store, file.Sum, file.Size), nil
		}
		return origin.OpenContent(file)
	})
	c.withKeys = newCompiler(c.snapshot, compile.Options{Builtin: l.options.Builtin, Keys: l.options.Keys})
	c.keyless = c.withKeys
	if !l.options.Keys.Empty() {
		c.keyless = newCompiler(c.snapshot, compile.Options{Builtin: l.options.Builtin})
	}
	return c, err
}
