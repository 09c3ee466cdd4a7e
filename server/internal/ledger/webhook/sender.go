package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
)

const (
	// lease is longer than a request, with room for the servers' clocks to differ.
	lease = 2 * requestTimeout
	// The delay after a failed request doubles from minDelay to maxDelay.
	minDelay, maxDelay = time.Second, 5 * time.Minute
	// storeDelay is how long to wait after an error from the store.
	storeDelay = 5 * time.Second
	// seenEvery is how often a server records that a receiver is still configured.
	// Retention deletes the cursors that have not been seen for a long time.
	seenEvery = time.Hour
)

// Options configure a Sender.
type Options struct {
	Store     store.Store
	Receivers []Receiver
	Signer    *Signer
	// Shared says that other servers deliver from the store too.
	Shared bool
	// Transport carries the requests. Nil means the default.
	Transport http.RoundTripper
	Log       *slog.Logger
}

// A Sender delivers events to the receivers that one server is configured with.
type Sender struct {
	options Options
	client  *http.Client
}

// Register makes the store keep every event from now on for the receivers, and returns
// their Sender. A new receiver gets no earlier events.
func Register(ctx context.Context, o Options) (*Sender, error) {
	err := o.Store.Update(ctx, func(tx store.Tx) error {
		for _, to := range o.Receivers {
			cursor, err := cursorOf(tx, to)
			if err != nil {
				return err
			}
			// Retry at once, since the restart may have fixed whatever failed.
			cursor.Failures, cursor.RetryAt, cursor.SeenAt = 0, nil, timestamppb.Now()
			if !o.Shared {
				cursor.LeasedUntil = nil
			}
			if err := tx.PutWebhook(cursor); err != nil {
				return err
			}
		}
		return nil
	})
	return &Sender{options: o, client: newClient(o.Transport)}, err
}

// cursorOf returns a receiver's cursor, or a new one after the latest event.
func cursorOf(r reader, to Receiver) (*storev1.Webhook, error) {
	cursor, err := store.Optional(r.Webhook(to.id))
	if cursor != nil || err != nil {
		return cursor, err
	}
	counters, err := r.Counters()
	return &storev1.Webhook{Id: to.id, Delivered: counters.GetLastEvent()}, err
}

// Run delivers events until ctx is done.
func (s *Sender) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, to := range s.options.Receivers {
		group.Go(func() { s.serve(ctx, to) })
	}
	group.Wait()
	s.client.CloseIdleConnections()
}

func (s *Sender) serve(ctx context.Context, to Receiver) {
	added, unsubscribe := s.options.Store.Subscribe(events.Topic)
	defer unsubscribe()
	for ctx.Err() == nil {
		next, err := s.step(ctx, to)
		if err != nil && ctx.Err() == nil {
			s.options.Log.ErrorContext(ctx, "cannot track deliveries to a webhook", "webhook", to.String(), "error", fault.Text(err))
			next = time.Now().Add(storeDelay)
		}
		select {
		case <-ctx.Done():
		case <-added:
		case <-time.After(time.Until(next)):
		}
	}
}

// A task is the next thing to do for a receiver.
type task struct {
	cursor *storev1.Webhook
	// event is the one to send. If it is nil, only the cursor's seen_at is due to be updated.
	event *suilv1.FleetEvent
	due   time.Time
}

func nextTask(r reader, to Receiver) (task, error) {
	cursor, err := cursorOf(r, to)
	if err != nil {
		return task{}, err
	}
	events, err := r.FleetEvents(store.Page[int64]{After: cursor.GetDelivered(), Limit: 1})
	if len(events) == 0 {
		return task{cursor: cursor, due: cursor.GetSeenAt().AsTime().Add(seenEvery)}, err
	}
	due := cursor.GetRetryAt()
	if cursor.GetLeasedUntil() != nil {
		due = cursor.GetLeasedUntil()
	}
	return task{cursor: cursor, event: events[0], due: due.AsTime()}, nil
}

// step does the receiver's next task if it is due, and returns when to check again.
func (s *Sender) step(ctx context.Context, to Receiver) (time.Time, error) {
	// Most wake-ups find nothing to do, and should not cost a commit.
	t, err := store.Get(ctx, s.options.Store, func(r store.Reader) (task, error) { return nextTask(r, to) })
	if err != nil || time.Now().Before(t.due) {
		return t.due, err
	}
	var taken bool
	err = s.options.Store.Update(ctx, func(tx store.Tx) (err error) {
		if t, err = nextTask(tx, to); err != nil {
			return err
		}
		if taken = !time.Now().Before(t.due); !taken {
			return nil
		}
		t.cursor.SeenAt = timestamppb.Now()
		if t.event != nil {
			t.cursor.LeasedUntil = timestamppb.New(time.Now().Add(lease))
		}
		return tx.PutWebhook(t.cursor)
	})
	if err != nil || !taken || t.event == nil {
		return t.due, err
	}
	return time.Now(), s.attempt(ctx, to, t)
}

// attempt sends a task's event, records the result, and releases the lease.
func (s *Sender) attempt(ctx context.Context, to Receiver, t task) error {
	after := proto.CloneOf(t.cursor)
	after.LeasedUntil = nil
	switch err := s.post(ctx, to, t.event); {
	case err == nil:
		after.Delivered, after.Failures, after.RetryAt = t.event.GetSequence(), 0, nil
	case ctx.Err() == nil: // A request cut off by shutdown does not count as a failure.
		// The count is stored and shared by servers, so the delay is computed from it.
		delay := min(minDelay<<min(after.GetFailures(), 16), maxDelay)
		if refusal, ok := errors.AsType[refusalError](err); ok {
			delay = max(delay, refusal.wait)
		}
		after.Failures, after.RetryAt = after.GetFailures()+1, timestamppb.New(time.Now().Add(delay))
		s.options.Log.WarnContext(ctx, "a webhook failed", "webhook", to.String(), "event", t.event.GetId(), "error", err, "retry_in", delay)
	}
	return s.options.Store.Update(context.WithoutCancel(ctx), func(tx store.Tx) error {
		cursor, err := cursorOf(tx, to)
		if err != nil || !proto.Equal(cursor.GetLeasedUntil(), t.cursor.GetLeasedUntil()) {
			return err // The lease ran out, and another server has taken the cursor.
		}
		return tx.PutWebhook(after)
	})
}

// reader reads events, and how far their delivery has come.
type reader interface {
	store.FleetEventReader
	store.WebhookReader
}
