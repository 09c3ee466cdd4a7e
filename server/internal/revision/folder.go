package revision

import (
	"context"
	"sync/atomic"
	"time"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
)

const (
	// classifierTTL is how long a classifier's answers are reused while no file changes.
	classifierTTL = 10 * time.Second
	// quietPeriod is how long a changed folder must stay as it is before it is taken.
	quietPeriod = 2 * time.Second
)

// unsettledError says why it is too early to take the site folder.
type unsettledError string

func (e unsettledError) Error() string { return "the server's site folder " + string(e) }

var errChanging = unsettledError("is still changing")

// Folder is a site's folder, with the classifier that adds nodes to it.
type Folder struct {
	dir, classifier string
	withheld        []string
	files           *snapshot.Folder

	answer atomic.Pointer[classification]

	// The last snapshot that settled has accepted, and the last state that it could not read.
	settledID  string
	unreadable snapshot.Activity
}

// classification is the result of one run of the classifier.
type classification struct {
	plain, classified *snapshot.Snapshot
	err               error
	at                time.Time
}

// NewFolder returns the site in dir, leaving out stateDir. The classifier may be empty.
// It does not get the withheld variables of the environment.
func NewFolder(dir, stateDir, classifier string, withheld ...string) *Folder {
	return &Folder{dir: dir, classifier: classifier, withheld: withheld, files: snapshot.NewFolder(dir, stateDir)}
}

// snapshot returns the site as it is now.
func (f *Folder) snapshot(ctx context.Context, fresh bool) (*snapshot.Snapshot, error) {
	plain, err := f.files.Snapshot(ctx)
	if err != nil {
		return nil, asProblem(ctx, err)
	}
	return f.classify(ctx, plain, fresh)
}

// settled returns the site, unless something is writing to it. Files that are neither those of
// the last call nor the revision known must first stay untouched for the quiet period.
// It is not for concurrent use.
func (f *Folder) settled(ctx context.Context, known string, fresh bool) (*snapshot.Snapshot, error) {
	plain, before, err := f.files.Observe(ctx)
	if err == nil && (plain.ID() == f.settledID || plain.ID() == known) {
		return f.classify(ctx, plain, fresh)
	}
	if err != nil && before == f.unreadable {
		return nil, asProblem(ctx, err)
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(quietPeriod):
	}
	again, after, err := f.files.Observe(ctx)
	switch {
	case after.GitMarker != "":
		return nil, unsettledError("is in the middle of a Git command (" + after.GitMarker + " exists)")
	case after != before:
		return nil, errChanging
	case err != nil:
		f.unreadable = after
		return nil, asProblem(ctx, err)
	case plain == nil || plain.ID() != again.ID():
		return nil, errChanging
	}
	f.settledID = again.ID()
	return f.classify(ctx, again, fresh)
}

// classify adds the classifier's nodes. It asks again when the files have changed, or when
// fresh is set and the answers are old.
func (f *Folder) classify(ctx context.Context, plain *snapshot.Snapshot, fresh bool) (*snapshot.Snapshot, error) {
	if f.classifier == "" {
		return plain, nil
	}
	last := f.answer.Load()
	if last == nil || last.plain.ID() != plain.ID() || last.plain.Commit() != plain.Commit() || fresh && time.Since(last.at) > classifierTTL {
		classified, err := site.Classify(ctx, plain, f.classifier, f.withheld...)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		last = &classification{plain: plain, classified: classified, err: asProblem(ctx, err), at: time.Now()}
		f.answer.Store(last)
	}
	return last.classified, last.err
}

// at returns the site as it was at a Git commit, with today's classifier.
func (f *Folder) at(ctx context.Context, ref string) (*snapshot.Snapshot, error) {
	snap, err := snapshot.FromGit(ctx, f.dir, ref)
	if err == nil && f.classifier != "" {
		snap, err = site.Classify(ctx, snap, f.classifier, f.withheld...)
	}
	return snap, asProblem(ctx, err)
}

// asProblem reports a folder that cannot be read as an error in the site.
func asProblem(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	var problems problem.List
	problems.Add(err)
	return problems.Err()
}
