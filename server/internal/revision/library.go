package revision

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/builtin"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
)

// A parsed site is slow to make and large to hold, so the ones in use are cached.
const (
	// cacheSize has room for a fleet that is held at several revisions.
	cacheSize = 24
	// cacheIdle is how long an entry stays unused.
	cacheIdle = 2 * time.Minute
)

// ErrNoCurrent is the answer of a server that has never been given a site.
var ErrNoCurrent = fault.Precondition.Errorf("the server has no current revision").Hint("upload a site with `suilctl push`")

// Options configure a Library.
type Options struct {
	Store store.Store
	// Builtin, if set, takes the place of the built-in modules.
	Builtin fs.FS
	Keys    *secret.Keys
	// Folder is the server's own site folder. It may be nil, unless Live is set.
	Folder *Folder
	// Live makes the folder current as it stands, whether or not it compiles,
	// and leaves the store alone until a run needs it.
	Live bool
	// OnCurrent, if set, runs in each transaction that makes a revision current.
	OnCurrent func(tx store.Tx, id string, s *site.Site) error
	Log       *slog.Logger
}

// Library finds revisions. It is safe for concurrent use.
type Library struct {
	options  Options
	follower follower
	builtins func() (store.Content, error)
	cache    *otter.Cache[cacheKey, *content]
}

type cacheKey struct {
	id string
	Pins
}

// NewLibrary returns a Library, which must be closed.
func NewLibrary(options Options) *Library {
	if options.Builtin == nil {
		options.Builtin = builtin.Modules()
	}
	builtins := sync.OnceValues(func() (store.Content, error) { return pack(options.Builtin) })
	l := &Library{options: options, builtins: builtins, cache: otter.Must(&otter.Options[cacheKey, *content]{
		MaximumSize:      cacheSize,
		ExpiryCalculator: otter.ExpiryAccessing[cacheKey, *content](cacheIdle),
	})}
	l.follower.ctx, l.follower.stop = context.WithCancel(context.Background())
	return l
}

// Close ends any check of the site folder, and the cache's upkeep.
func (l *Library) Close() {
	l.follower.stop()
	l.follower.workers.Wait()
	l.cache.StopAllGoroutines()
}

// Open returns the revision whose id starts with name, or the current one if
// name is empty.
func (l *Library) Open(ctx context.Context, name string) (*Revision, error) {
	return l.open(ctx, name, l.followBriefly)
}

// OpenForRun is like Open, but waits for a changed site folder however long it takes to compile.
func (l *Library) OpenForRun(ctx context.Context, name string) (*Revision, error) {
	return l.open(ctx, name, l.follow)
}

func (l *Library) open(ctx context.Context, name string, follow func(ctx context.Context, fresh bool) error) (*Revision, error) {
	if name != "" {
		return l.load(ctx, name)
	}
	if l.options.Live {
		snap, err := l.options.Folder.snapshot(ctx, true)
		if err != nil {
			return nil, err
		}
		return l.adopt(ctx, snap)
	}
	folderErr := follow(ctx, true)
	revision, err := l.load(ctx, "")
	switch {
	case errors.Is(err, ErrNoCurrent) && folderErr != nil:
		if _, ok := errors.AsType[unsettledError](folderErr); ok {
			return nil, fault.Precondition.Errorf("%w", folderErr).Hint("there is no earlier revision, so try again when it has stopped")
		}
		return nil, folderErr
	case err == nil && folderErr != nil:
		revision.Warning = notCurrent(folderErr, revision)
	}
	return revision, err
}

// Reopen returns the current revision like Open, but a central server does not first
// check whether its folder has changed, which takes a while in a large site.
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
	return l.adopt(ctx, snap)
}

// find returns the record that Open means by name.
func find(r store.RevisionReader, name string) (*storev1.Revision, error) {
	if name == "" {
		id, err := r.MarkedRevision(store.MarkCurrent)
		if errors.Is(err, store.ErrNotFound) {
			return nil, ErrNoCurrent
		}
		if err != nil {
			return nil, err
		}
		return r.Revision(id)
	}
	if record, err := r.Revision(name); !errors.Is(err, store.ErrNotFound) { // Runs give whole ids, which need no search.
		return record, err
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

// load returns a stored revision.
func (l *Library) load(ctx context.Context, name string) (*Revision, error) {
	record, err := store.Get(ctx, l.options.Store, func(r store.Reader) (*storev1.Revision, error) { return find(r, name) })
	if err != nil {
		return nil, err
	}
	revision := &Revision{ID: record.GetInfo().GetId(), Commit: record.GetInfo().GetCommit(), Confined: record.GetConfined()}
	revision.content, err = l.cached(ctx, cacheKey{id: revision.ID}, func(ctx context.Context) (*content, error) {
		files, err := store.Get(ctx, l.options.Store, func(r store.Reader) ([]snapshot.File, error) { return readManifest(r, record.GetManifest()) })
		if err != nil {
			return nil, err
		}
		return l.newContent(files, nil, l.options.Builtin)
	})
	if err != nil {
		return nil, err
	}
	revision.stored.Store(true)
	return revision, nil
}

// adopt returns a snapshot of the server's own folder as a revision, without storing it.
func (l *Library) adopt(ctx context.Context, snap *snapshot.Snapshot) (*Revision, error) {
	c, err := l.cached(ctx, cacheKey{id: snap.ID()}, func(context.Context) (*content, error) { return l.newContent(snap.Files(), snap, l.options.Builtin) })
	return &Revision{ID: snap.ID(), Commit: snap.Commit(), fromFolder: true, content: c}, err
}

// cached lets callers of one key share one load, which none of them can cancel. It drops an
// entry whose files could not all be read, since its compiler may remember that error.
func (l *Library) cached(ctx context.Context, key cacheKey, load func(context.Context) (*content, error)) (*content, error) {
	if c, ok := l.cache.GetIfPresent(key); ok && c.reads.failed.Load() {
		l.cache.Invalidate(key)
	}
	return l.cache.Get(context.WithoutCancel(ctx), key, otter.LoaderFunc[cacheKey, *content](
		func(ctx context.Context, _ cacheKey) (*content, error) { return load(ctx) }))
}

// newContent reads files from origin until they are stored. Origin is nil if they are.
func (l *Library) newContent(files []snapshot.File, origin *snapshot.Snapshot, modules fs.FS) (c *content, err error) {
	c = &content{reads: &reads{}}
	c.stored.Store(origin == nil)
	c.snapshot, err = snapshot.New(files, "", func(file snapshot.File) (snapshot.Content, error) {
		if c.stored.Load() {
			return c.reads.watch(store.OpenFile(l.options.Store, file.Sum, file.Size), nil)
		}
		return c.reads.watch(origin.OpenContent(file))
	})
	c.withKeys = newCompiler(c.snapshot, compile.Options{Builtin: modules, Keys: l.options.Keys})
	c.keyless = c.withKeys
	if !l.options.Keys.Empty() {
		c.keyless = newCompiler(c.snapshot, compile.Options{Builtin: modules})
	}
	return c, err
}
