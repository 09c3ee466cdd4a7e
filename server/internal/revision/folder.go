package revision

import (
	"context"
	"strings"
	"sync"
	"time"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
)

const (
	// folderActor stores the revisions that come from a server's site folder.
	folderActor = "event:site-folder"

	pollInterval = 2 * time.Second
	// answersLast is how long a classifier's answers serve unchanged files.
	answersLast = 10 * time.Second
)

// Folder is a site's folder, with the classifier that adds nodes to it.
type Folder struct {
	dir, classifier string
	files           *snapshot.Folder

	mu           sync.Mutex
	plain        *snapshot.Snapshot
	classified   *snapshot.Snapshot
	classifyErr  error
	classifiedAt time.Time
}

// NewFolder returns the site in dir, less stateDir. The classifier may be empty.
func NewFolder(dir, stateDir, classifier string) *Folder {
	return &Folder{dir: dir, classifier: classifier, files: snapshot.NewFolder(dir, stateDir)}
}

// snapshot returns the site as it is now. The classifier is asked again when
// the files have changed, or when fresh is set and its answers are old.
func (f *Folder) snapshot(ctx context.Context, fresh bool) (*snapshot.Snapshot, error) {
	plain, err := f.files.Snapshot(ctx)
	if err != nil || f.classifier == "" {
		return plain, asProblem(ctx, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.plain == nil || f.plain.ID() != plain.ID() || fresh && time.Since(f.classifiedAt) > answersLast {
		classified, err := site.Classify(ctx, plain, f.classifier)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		f.plain, f.classified, f.classifyErr, f.classifiedAt = plain, classified, asProblem(ctx, err), time.Now()
	}
	return f.classified, f.classifyErr
}

// at returns the site as it was at a Git commit, with today's classifier.
func (f *Folder) at(ctx context.Context, ref string) (*snapshot.Snapshot, error) {
	snap, err := snapshot.FromGit(ctx, f.dir, ref)
	if err == nil && f.classifier != "" {
		snap, err = site.Classify(ctx, snap, f.classifier)
	}
	return snap, asProblem(ctx, err)
}

// asProblem blames the site for a folder that cannot be read.
func asProblem(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	var problems problem.List
	problems.Add(err)
	return problems.Err()
}

// follower remembers the last snapshot and what came of it. So one with errors is
// not compiled at every look, and servers with different folders do not take
// turns to make theirs current.
type follower struct {
	mu      sync.Mutex
	id      string
	at      time.Time
	refusal *refusal
}

// refusal is why the site folder is not the current revision.
type refusal struct{ cause error }

func (r *refusal) about(current *Revision) error {
	first, _, _ := strings.Cut(r.cause.Error(), "\n")
	return problem.Warnf(problem.Pos{}, "the server's site folder has errors, so revision %.12s is still current", current.ID).
		Hint("the first is: %s", first)
}

// Follow makes each change to the site folder current, until ctx is done.
func (l *Library) Follow(ctx context.Context) {
	for {
		l.follow(ctx, false)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}

// follow makes the site folder current if it has changed, or says why not.
func (l *Library) follow(ctx context.Context, fresh bool) *refusal {
	if l.options.Folder == nil || l.options.Live {
		return nil
	}
	f := &l.follower
	f.mu.Lock()
	defer f.mu.Unlock()

	var id string
	snap, err := l.options.Folder.snapshot(ctx, fresh)
	if err == nil {
		// New facts can mend a site, so a caller gets a second opinion now and then.
		if id = snap.ID(); id == f.id && (f.refusal == nil || !fresh || time.Since(f.at) < answersLast) {
			return f.refusal
		}
		err = l.promoteFolder(ctx, snap)
	}
	switch {
	case ctx.Err() != nil:
		return f.refusal
	case err == nil:
		f.refusal = nil
	case f.refusal == nil || f.refusal.cause.Error() != err.Error():
		l.options.Log.ErrorContext(ctx, "the site folder did not become current", "error", err)
		f.refusal = &refusal{err}
	}
	f.id, f.at = id, time.Now()
	return f.refusal
}

// promoteFolder leaves a pushed revision current until the folder changes.
func (l *Library) promoteFolder(ctx context.Context, snap *snapshot.Snapshot) error {
	if last, err := l.marked(ctx, store.MarkFolder); err != nil || last == snap.ID() {
		return err
	}
	revision, err := l.adopt(snap)
	if err == nil {
		_, err = l.promote(ctx, revision, folderActor, store.MarkCurrent, store.MarkFolder)
	}
	return err
}
