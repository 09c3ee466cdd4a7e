// Package schedule runs nodes of the server's own accord: each at its interval,
// held at the revision that last converged there, and all when a revision that
// asks for it becomes current.
//
// Each scheduled node has an appointment in the store. Keeping one starts its run
// and makes the next in the same transaction, so any number of servers may try.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// tick is how often the store is asked what is due.
const tick = 500 * time.Millisecond

// Scheduler keeps the schedule. It holds no state of its own.
type Scheduler struct {
	Store   store.Store
	Library *revision.Library
	Engine  *rollout.Engine
	Log     *slog.Logger
}

// current is the current revision, loaded.
type current struct {
	id string
	*site.Site
}

// Run keeps the schedule until ctx is done or the engine stops.
func (s *Scheduler) Run(ctx context.Context) {
	var c current
	var lastErr string
	for ticks := time.Tick(tick); ; {
		err := s.look(ctx, &c)
		switch {
		case ctx.Err() != nil || errors.Is(err, rollout.ErrStopping):
			return
		case err == nil:
			lastErr = ""
		case err.Error() != lastErr:
			lastErr = err.Error()
			s.Log.ErrorContext(ctx, "cannot keep the schedule", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// look does all that is owed. When nothing is, it only reads.
func (s *Scheduler) look(ctx context.Context, c *current) error {
	id, err := store.Get(ctx, s.Store, currentID)
	if id == "" {
		return err
	}
	if id != c.id {
		loaded, err := s.load(ctx, id)
		if err != nil {
			return err
		}
		*c = loaded
	}
	// A rollout that cannot start must not keep drift from being repaired.
	return errors.Join(s.follow(ctx, *c), s.keepAppointments(ctx, *c))
}

func currentID(r store.Reader) (string, error) {
	return store.Optional(r.MarkedRevision(store.MarkCurrent))
}

func (s *Scheduler) load(ctx context.Context, name string) (current, error) {
	rev, err := s.Library.Open(ctx, name)
	if err != nil {
		return current{}, err
	}
	loaded, err := rev.Site()
	return current{id: rev.ID, Site: loaded}, err
}
