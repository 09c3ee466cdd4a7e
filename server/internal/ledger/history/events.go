package history

import (
	"context"
	"errors"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// Publisher is the part of a transaction that adds events to runs.
type Publisher interface {
	AppendEvents(run string, events ...*suilv1.Event) error
	store.Notifier
}

func topic(run string) string { return "events " + run }

// Publish adds an event to a run, and wakes its watchers.
func Publish(tx Publisher, run string, event *suilv1.Event) error {
	event.RunId = run
	if event.GetTime() == nil {
		event.Time = timestamppb.Now()
	}
	return errors.Join(tx.AppendEvents(run, event), tx.Notify(topic(run)))
}

// Watch sends the events of a run that follow the one numbered after, and
// returns when it has sent the last. A slow send holds up nothing else.
func Watch(ctx context.Context, s store.Store, name string, after int64, send func(*suilv1.Event) error) error {
	return watch(ctx, s, name, after, true, send)
}

// Replay is [Watch], but returns when it has sent the events that are stored by now.
func Replay(ctx context.Context, s store.Store, name string, after int64, send func(*suilv1.Event) error) error {
	return watch(ctx, s, name, after, false, send)
}

func watch(ctx context.Context, s store.Store, name string, after int64, wait bool, send func(*suilv1.Event) error) error {
	const batch = 128
	record, err := store.Get(ctx, s, func(r store.Reader) (*storev1.Run, error) { return Find(r, name) })
	if err != nil {
		return err
	}
	id := record.GetInfo().GetId()
	published, unsubscribe := s.Subscribe(topic(id))
	defer unsubscribe()
	for {
		var events []*suilv1.Event
		var progress *storev1.Progress
		err := s.View(ctx, func(r store.Reader) (err error) {
			if progress, err = r.Progress(id); err == nil {
				events, err = r.Events(id, store.Page[int64]{After: after, Limit: batch})
			}
			if errors.Is(err, store.ErrNotFound) {
				return missing(r, id) // It has gone while it was watched.
			}
			if err == nil && progress.GetOver() {
				err = checkWatchable(r, id)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, event := range events {
			if err := send(event); err != nil {
				return err
			}
			after = event.GetSequence()
		}
		if len(events) == batch {
			continue
		}
		if progress.GetOver() || !wait {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-published:
		}
	}
}
