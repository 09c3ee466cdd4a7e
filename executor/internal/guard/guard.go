// Package guard undoes changes that may have locked the server out, unless the server confirms
// that it can still log in.
package guard

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Grace is how long the guard waits to hear from the server after an urgent change.
const Grace = 20 * time.Second

// Guard holds the journals of the changes that the server has not settled. After an urgent change
// it undoes them all when a timer expires. Its lock is held while the node is being changed, and
// the timer runs only while the lock is free. So a slow operation is never undone while it runs,
// and does not count as silence from the server. The zero value is ready.
type Guard struct {
	mu      sync.Mutex
	changes []*Journal
	revive  Step
	timed   bool

	deadline time.Time
	timer    *time.Timer
	outcome  Outcome
}

// Outcome is what became of the guarded changes.
type Outcome struct {
	// Expired says that time ran out first, and all of them were undone.
	Expired  bool
	Failures []Failure
}

// Lock stops the timer, once any undoing has ended.
func (g *Guard) Lock() { g.mu.Lock() }

// Unlock restarts the timer, if an urgent change awaits the server's answer.
func (g *Guard) Unlock() {
	defer g.mu.Unlock()
	if g.timer != nil {
		g.timer.Stop()
	}
	if g.timed {
		g.deadline = time.Now().Add(Grace)
		g.timer = time.AfterFunc(Grace, g.expire)
	}
}

func (g *Guard) expire() {
	g.mu.Lock()
	defer g.mu.Unlock()
	// The timer may have fired while the lock was held, and been replaced.
	if g.timed && !time.Now().Before(g.deadline) {
		g.timed = false
		g.outcome = Outcome{Expired: true, Failures: g.undo(context.Background(), g.take(everyChange))}
	}
}

// Journal returns the journal of a change, whose operations must be adjacent. The caller holds the lock.
func (g *Guard) Journal(change uint32, urgent bool) *Journal {
	g.timed = g.timed || urgent
	if len(g.changes) == 0 || g.changes[len(g.changes)-1].change != change {
		g.changes = append(g.changes, &Journal{change: change})
	}
	return g.changes[len(g.changes)-1]
}

// SetRevive sets the step that ends every undo. The caller holds the lock.
func (g *Guard) SetRevive(revive Step) { g.revive = revive }

// Expired reports whether time ran out, and the server has not been told yet.
// The caller holds the lock.
func (g *Guard) Expired() bool { return g.outcome.Expired }

// Settle stops the timer, keeps some changes and undoes others, unless it is too late.
// Both lists are sorted. The changes in neither can still be undone later.
func (g *Guard) Settle(ctx context.Context, keep, undo []uint32) Outcome {
	g.Lock()
	defer g.Unlock()
	outcome := g.outcome
	g.outcome, g.timed = Outcome{}, false
	for _, kept := range g.take(among(keep)) {
		kept.Keep()
	}
	outcome.Failures = append(outcome.Failures, g.undo(ctx, g.take(among(undo)))...)
	return outcome
}

// Abandon undoes every change that was not settled.
func (g *Guard) Abandon(ctx context.Context) {
	g.Lock()
	defer g.Unlock()
	g.timed = false
	g.undo(ctx, g.take(everyChange))
}

func everyChange(*Journal) bool { return true }

func among(changes []uint32) func(*Journal) bool {
	return func(j *Journal) bool {
		_, found := slices.BinarySearch(changes, j.change)
		return found
	}
}

func (g *Guard) take(wanted func(*Journal) bool) (taken []*Journal) {
	var left []*Journal
	for _, j := range g.changes {
		if wanted(j) {
			taken = append(taken, j)
		} else {
			left = append(left, j)
		}
	}
	g.changes = left
	return taken
}

func (g *Guard) undo(ctx context.Context, journals []*Journal) []Failure {
	failures := undoAll(ctx, journals)
	if len(journals) > 0 && g.revive != nil {
		_ = g.revive(ctx) // The server's next login tells whether it worked.
	}
	return failures
}
