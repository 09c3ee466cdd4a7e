// Package guard undoes changes that may have locked the server out, unless the server confirms in time
// that it can still log in.
package guard

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Grace is how long the guard waits to hear from the server before it undoes the changes.
const Grace = 20 * time.Second

// Step is one step in undoing a change.
type Step func(context.Context) error

// Journal records how to undo a series of changes.
type Journal struct {
	undos, reloads []Step
}

// Add records the undo of a change. Undos run last first.
func (j *Journal) Add(undo Step) { j.undos = append(j.undos, undo) }

// AddReload records a reload of a service. Reloads are repeated, in order, after every undo has run,
// so that they read the restored files.
func (j *Journal) AddReload(reload Step) { j.reloads = append(j.reloads, reload) }

func (j *Journal) empty() bool { return len(j.undos)+len(j.reloads) == 0 }

// Undo undoes all it can, empties the journal, and returns what went wrong.
func (j *Journal) Undo(ctx context.Context) []error {
	slices.Reverse(j.undos)
	var errs []error
	for _, step := range slices.Concat(j.undos, j.reloads) {
		if err := step(ctx); err != nil {
			errs = append(errs, err)
		}
	}
	*j = Journal{}
	return errs
}

// Guard is a journal that is undone when a timer expires. Its lock is held while the node is being
// changed, and the timer runs only while the lock is free. So a slow operation is never undone while
// it runs, and does not count as silence from the server. The zero value is ready.
type Guard struct {
	mu       sync.Mutex
	journal  Journal
	waiting  bool
	deadline time.Time
	timer    *time.Timer
	outcome  Outcome
}

// Outcome is what became of the guarded changes.
type Outcome struct {
	Undone bool
	Errors []error
}

// Lock stops the timer, once any undoing has ended.
func (g *Guard) Lock() { g.mu.Lock() }

// Unlock restarts the timer, if there is anything to undo.
func (g *Guard) Unlock() {
	defer g.mu.Unlock()
	if g.timer != nil {
		g.timer.Stop()
	}
	if !g.journal.empty() && !g.waiting {
		g.deadline = time.Now().Add(Grace)
		g.timer = time.AfterFunc(Grace, g.expire)
	}
}

func (g *Guard) expire() {
	g.mu.Lock()
	defer g.mu.Unlock()
	// The timer may have fired while the lock was held, and been replaced.
	if !g.waiting && !time.Now().Before(g.deadline) {
		g.undo(context.Background())
	}
}

func (g *Guard) undo(ctx context.Context) {
	if !g.journal.empty() {
		g.outcome = Outcome{Undone: true, Errors: g.journal.Undo(ctx)}
	}
}

// Journal returns the journal for a guarded change. The caller holds the lock.
func (g *Guard) Journal() *Journal {
	g.waiting = false
	return &g.journal
}

// Expired reports whether time ran out, and the server has not been told yet.
// The caller holds the lock.
func (g *Guard) Expired() bool { return g.outcome.Undone }

// Keep forgets how to undo the changes, unless it is too late.
func (g *Guard) Keep() Outcome {
	return g.settle(func() { g.journal = Journal{} })
}

// Undo undoes the changes now.
func (g *Guard) Undo(ctx context.Context) Outcome {
	return g.settle(func() { g.undo(ctx) })
}

// Wait stops the timer until the next guarded change, unless it is too late.
func (g *Guard) Wait() Outcome {
	return g.settle(func() { g.waiting = true })
}

func (g *Guard) settle(decide func()) Outcome {
	g.Lock()
	defer g.Unlock()
	decide()
	outcome := g.outcome
	g.outcome = Outcome{}
	return outcome
}
