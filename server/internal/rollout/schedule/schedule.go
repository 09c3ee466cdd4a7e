// Package schedule starts the runs that nobody asks for. It runs each node at its
// interval, at the revision that last converged there, and it rolls out each new revision
// of a site that has rollout.auto.
//
// The store says when each node is next due. One transaction starts the node's run and
// sets its next time, so any number of servers may try.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// tick is how often the store is asked what is due.
const tick = 500 * time.Millisecond

// Scheduler runs the schedule. It holds no state of its own.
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

// Run keeps the schedule until ctx is done. While the engine is stopping, which may take long, only the heartbeat goes on.
func (s *Scheduler) Run(ctx context.Context) {
	var c current
	var lastErr string
	for ticks := time.Tick(tick); ; {
		err := s.poll(ctx, &c)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil || errors.Is(err, rollout.ErrStopping):
			lastErr = ""
		case err.Error() != lastErr:
			lastErr = err.Error()
			s.Log.ErrorContext(ctx, "cannot keep the schedule", "error", fault.Text(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// poll starts all that is due. When nothing is, it writes no more than a heartbeat.
func (s *Scheduler) poll(ctx context.Context, c *current) error {
	if err := s.Engine.Heartbeat(ctx); err != nil {
		return err
	}
	id, err := store.Get(ctx, s.Store, func(r store.Reader) (string, error) { return currentID(r) })
	if id == "" {
		return err
	}
	if id != c.id {
		loaded, err := s.load(ctx, id)
		if err != nil {
			return err
		}
		// A store that an older version wrote may be behind its own current revision.
		if c.id == "" {
			err = s.Store.Update(ctx, func(tx store.Tx) error {
				if now, err := currentID(tx); err != nil || now != loaded.id {
					return err
				}
				return Follow(tx, loaded.id, loaded.Site)
			})
		}
		if err != nil {
			return err
		}
		*c = loaded
	}
	// A rollout that cannot start must not keep drift from being repaired.
	return errors.Join(s.rollOut(ctx, *c), s.startDue(ctx, *c))
}

func currentID(r store.RevisionReader) (string, error) {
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
