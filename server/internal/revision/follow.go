package revision

import (
	"context"
	"strings"
	"sync"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/store"
)

const (
	// folderActor is recorded as the author of revisions from the server's site folder.
	folderActor  = "event:site-folder"
	pollInterval = 2 * time.Second
	// retryAfter is when a caller may have a refused folder compiled again: new facts can fix a site.
	retryAfter = 10 * time.Second
)

// follower remembers the folder's last snapshot, and why it did not become current.
// Without it, a site with errors would be compiled at every poll, and two servers with
// different folders would take turns to make theirs current.
type follower struct {
	mu        sync.Mutex
	id        string
	checkedAt time.Time
	err       error
}

// notCurrent warns that the site folder has not replaced the current revision.
func notCurrent(cause error, current *Revision) error {
	first, _, _ := strings.Cut(cause.Error(), "\n")
	return problem.Warnf(problem.Pos{}, "the server's site folder has errors, so revision %.12s is still current", current.ID).
		Hint("the first is: %s", first)
}

// Follow makes each change to the site folder current, until ctx is done.
func (l *Library) Follow(ctx context.Context) {
	for {
		_ = l.follow(ctx, false) // It logs each error once.
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}

// follow makes the site folder current if it has changed, or returns why it cannot.
// With fresh, old answers of the classifier and old errors are not reused.
func (l *Library) follow(ctx context.Context, fresh bool) error {
	if l.options.Folder == nil || l.options.Live {
		return nil
	}
	f := &l.follower
	f.mu.Lock()
	defer f.mu.Unlock()

	var id string
	snap, err := l.options.Folder.snapshot(ctx, fresh)
	if err == nil {
		retry := fresh && f.err != nil && time.Since(f.checkedAt) >= retryAfter
		if id = snap.ID(); id == f.id && !retry {
			return f.err
		}
		err = l.promoteFolder(ctx, snap)
	}
	if ctx.Err() != nil {
		return f.err
	}
	if err != nil && (f.err == nil || f.err.Error() != err.Error()) {
		l.options.Log.ErrorContext(ctx, "the site folder did not become current", "error", fault.Text(err))
	}
	f.id, f.checkedAt, f.err = id, time.Now(), err
	return err
}

// promoteFolder leaves a pushed revision current until the folder changes.
func (l *Library) promoteFolder(ctx context.Context, snap *snapshot.Snapshot) error {
	if last, err := l.marked(ctx, store.MarkFolder); err != nil || last == snap.ID() {
		return err
	}
	revision, err := l.adopt(ctx, snap)
	if err == nil {
		_, err = l.promote(ctx, revision, folderActor, store.MarkCurrent, store.MarkFolder)
	}
	return err
}
