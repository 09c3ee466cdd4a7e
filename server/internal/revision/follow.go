package revision

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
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
	// readerWait is how long a call that only reads waits for a check of the folder.
	readerWait = 5 * time.Second
)

var errCompiling = unsettledError("is still being compiled")

// follower checks the site folder on a goroutine of its own, one check at a time. Callers
// only wait for a result, so they can give up, and none can cancel what others wait for.
type follower struct {
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	running bool
	next    *check // shared by all who ask before it starts

	// The rest belongs to the running check. It remembers the folder's last snapshot, and why it
	// did not become current. Without that, a site with errors would be compiled at every poll,
	// and two servers with different folders would take turns to make theirs current.
	id, commit string
	checkedAt  time.Time
	err        error
	logged     string
}

// check is one attempt to make the site folder current.
type check struct {
	// fresh says that old answers of the classifier and old errors are not to be reused.
	fresh bool
	done  chan struct{}
	err   error
}

// notCurrent warns that the site folder has not replaced the current revision.
func notCurrent(cause error, current *Revision) error {
	if unsettled, ok := errors.AsType[unsettledError](cause); ok {
		return problem.Warnf(problem.Pos{}, "%s, so revision %.12s is still current", unsettled.Error(), current.ID)
	}
	first, _, _ := strings.Cut(cause.Error(), "\n")
	return problem.Warnf(problem.Pos{}, "the server's site folder has errors, so revision %.12s is still current", current.ID).
		Hint("the first is: %s", first)
}

// Follow makes each change to the site folder current, until ctx is done.
func (l *Library) Follow(ctx context.Context) {
	for {
		_ = l.follow(ctx, false) // The check logs each error once.
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}

// followBriefly is follow for a call that only reads. If there is a current revision to
// answer from, it does not wait for a slow classifier or compile.
func (l *Library) followBriefly(ctx context.Context, fresh bool) error {
	if !l.follows() {
		return nil
	}
	if current, _ := l.marked(ctx, store.MarkCurrent); current != "" { // The caller's own read reports an error.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, readerWait, errCompiling)
		defer cancel()
	}
	return l.follow(ctx, fresh)
}

func (l *Library) follows() bool { return l.options.Folder != nil && !l.options.Live }

// follow makes the site folder current if it has changed, or returns why it cannot. It waits
// for a check that starts after the call, since an earlier one may have missed an edit.
func (l *Library) follow(ctx context.Context, fresh bool) error {
	if !l.follows() {
		return nil
	}
	c := l.requestCheck(fresh)
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *Library) requestCheck(fresh bool) *check {
	f := &l.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.next == nil {
		f.next = &check{done: make(chan struct{})}
	}
	f.next.fresh = f.next.fresh || fresh
	if !f.running {
		f.running = true
		f.workers.Go(l.runChecks)
	}
	return f.next
}

func (l *Library) runChecks() {
	f := &l.follower
	for c := f.takeNext(); c != nil; c = f.takeNext() {
		c.err = problem.Contain(l.options.Log, func() error { return l.checkFolder(f.ctx, c.fresh) })
		if c.err == nil {
			f.logged = ""
		} else if text := fault.Text(c.err); text != f.logged && f.ctx.Err() == nil && !errors.Is(c.err, errChanging) {
			f.logged = text
			l.options.Log.ErrorContext(f.ctx, "the site folder did not become current", "error", text)
		}
		close(c.done)
	}
}

func (f *follower) takeNext() *check {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.next
	f.next, f.running = nil, c != nil
	return c
}

func (l *Library) checkFolder(ctx context.Context, fresh bool) error {
	f := &l.follower
	last, err := l.marked(ctx, store.MarkFolder)
	if err != nil {
		return err
	}
	snap, err := l.options.Folder.settled(ctx, last, fresh)
	if err != nil {
		return err
	}
	retry := fresh && f.err != nil && time.Since(f.checkedAt) >= retryAfter
	if snap.ID() == f.id && snap.Commit() == f.commit && !retry {
		return f.err
	}
	final, err := l.promoteFolder(ctx, snap, last)
	if final {
		f.id, f.commit, f.checkedAt, f.err = snap.ID(), snap.Commit(), time.Now(), err
	}
	return err
}

// promoteFolder leaves a pushed revision current until the folder differs from the last one
// taken from it. The result is final unless the store or a read failed.
func (l *Library) promoteFolder(ctx context.Context, snap *snapshot.Snapshot, last string) (final bool, _ error) {
	if last == snap.ID() {
		err := l.noteCommit(ctx, snap)
		return err == nil, err
	}
	revision, err := l.adopt(ctx, snap)
	if err != nil {
		return false, err
	}
	_, err = l.promote(ctx, revision, l.folderHeader(ctx), folderActor, store.MarkCurrent, store.MarkFolder)
	_, refused := errors.AsType[*problem.Error](err)
	return err == nil || refused && !revision.reads.failed.Load(), err
}

// noteCommit records that the folder's files, which are current already, now belong to
// another commit, as after an amend.
func (l *Library) noteCommit(ctx context.Context, snap *snapshot.Snapshot) error {
	if snap.Commit() == "" {
		return nil
	}
	header := l.folderHeader(ctx)
	return l.options.Store.Update(ctx, func(tx store.Tx) error {
		current, err := find(tx, "")
		if err != nil || !isRecommitted(current, snap) {
			return err
		}
		return recordPush(tx, &Revision{ID: snap.ID(), Commit: snap.Commit()}, header, folderActor)
	})
}

func isRecommitted(current *storev1.Revision, snap *snapshot.Snapshot) bool {
	return current.GetInfo().GetId() == snap.ID() && current.GetInfo().GetCommit() != snap.Commit()
}

// folderHeader describes the site folder as if it were pushed.
func (l *Library) folderHeader(ctx context.Context) *suilv1.PushHeader {
	return &suilv1.PushHeader{Checkout: snapshot.ReadCheckout(ctx, l.options.Folder.dir)}
}
