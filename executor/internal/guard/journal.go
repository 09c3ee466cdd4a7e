package guard

import (
	"context"
	"errors"
	"slices"
)

// Step is one step in undoing a change.
type Step func(context.Context) error

// Journal records how to undo a change.
type Journal struct {
	change         uint32
	undos, reloads []Step
	releases       []func()
}

// Failure is a step that failed in undoing a change.
type Failure struct {
	Change uint32
	Err    error
}

// Add records an undo. Undos run last first.
func (j *Journal) Add(undo Step) { j.undos = append(j.undos, undo) }

// AddReload records a reload of a service. Reloads are repeated, in order, after every undo has run,
// so that they read the restored files.
func (j *Journal) AddReload(reload Step) { j.reloads = append(j.reloads, reload) }

// AddRelease records how to free what an undo holds, if the change is kept.
func (j *Journal) AddRelease(release func()) { j.releases = append(j.releases, release) }

// Keep makes the change final. The journal must not be used again.
func (j *Journal) Keep() {
	for _, release := range j.releases {
		release()
	}
}

// Undo undoes all it can. The journal must not be used again.
func (j *Journal) Undo(ctx context.Context) (err error) {
	for _, failure := range undoAll(ctx, []*Journal{j}) {
		err = errors.Join(err, failure.Err)
	}
	return err
}

func undoAll(ctx context.Context, journals []*Journal) (failures []Failure) {
	run := func(j *Journal, steps []Step) {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				failures = append(failures, Failure{j.change, err})
			}
		}
	}
	for _, j := range slices.Backward(journals) {
		slices.Reverse(j.undos)
		run(j, j.undos)
	}
	for _, j := range journals {
		run(j, j.reloads)
	}
	return failures
}
