package revision

import (
	"context"
	"sync"
	"time"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/snapshot"
)

const (
	// classifierTTL is how long a classifier's answers are reused while no file changes.
	classifierTTL = 10 * time.Second
)

// Folder is a site's folder, with the classifier that adds nodes to it.
type Folder struct {
	dir, classifier string
	withheld        []string
	files           *snapshot.Folder

	mu           sync.Mutex
	plain        *snapshot.Snapshot
	classified   *snapshot.Snapshot
	classifyErr  error
	classifiedAt time.Time
}

// NewFolder returns the site in dir, leaving out stateDir. The classifier may be empty.
// It does not get the withheld variables of the environment.
func NewFolder(dir, stateDir, classifier string, withheld ...string) *Folder {
	return &Folder{dir: dir, classifier: classifier, withheld: withheld, files: snapshot.NewFolder(dir, stateDir)}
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
	if f.plain == nil || f.plain.ID() != plain.ID() || fresh && time.Since(f.classifiedAt) > classifierTTL {
		classified, err := site.Classify(ctx, plain, f.classifier, f.withheld...)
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
