package webhook

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
)

const (
	// lease outlasts a request, with room for the servers' clocks to differ.
	lease = 2 * requestTimeout
	// The pause after a failure doubles from firstPause to lastPause.
	firstPause, lastPause = time.Second, 5 * time.Minute
	// storePause follows a failure of the store.
	storePause = 5 * time.Second
	// seenEvery is how often a server notes that it still has a receiver.
	seenEvery = time.Hour
)

// Options configure a Courier.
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

// A Courier delivers one server's share of the events.
type Courier struct {
	options Options
	client  *http.Client
}

// Register returns a Courier. From then on the store keeps each event for its
// receivers. One that is new to the store is owed no earlier event.
func Register(ctx context.Context, o Options) (*Courier, error) {
	err := o.Store.Update(ctx, func(tx store.Tx) error {
		for _, to := range o.Receivers {
			place, err := placeOf(tx, to)
			if err != nil {
				return err
			}
			// A restart may be the mending of whatever failed.
			place.Failures, place.RetryAt, place.SeenAt = 0, nil, timestamppb.Now()
			if !o.Shared {
				place.LeasedUntil = nil
			}
			if err := tx.PutWebhook(place); err != nil {
				return err
			}
		}
		return nil
	})
	return &Courier{options: o, client: newClient(o.Transport)}, err
}

// placeOf returns a receiver's record, or a new one at the end of the outbox.
func placeOf(r store.Reader, to Receiver) (*storev1.Webhook, error) {
	place, err := store.Optional(r.Webhook(to.id))
	if place != nil || err != nil {
		return place, err
	}
	tally, err := r.Counters()
	return &storev1.Webhook{Id: to.id, Delivered: tally.GetLastEvent()}, err
}

// Run delivers events until ctx is done.
func (c *Courier) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, to := range c.options.Receivers {
		group.Go(func() { c.serve(ctx, to) })
	}
	group.Wait()
	c.client.CloseIdleConnections()
}

func (c *Courier) serve(ctx context.Context, to Receiver) {
	added, unsubscribe := c.options.Store.Subscribe(events.Topic)
	defer unsubscribe()
	for ctx.Err() == nil {
		next, err := c.step(ctx, to)
		if err != nil && ctx.Err() == nil {
			c.options.Log.ErrorContext(ctx, "cannot keep a webhook's place", "webhook", to.String(), "error", err)
			next = time.Now().Add(storePause)
		}
		select {
		case <-ctx.Done():
		case <-added:
		case <-time.After(time.Until(next)):
		}
	}
}

// A turn is what a receiver needs next.
type turn struct {
	place *storev1.Webhook
	// event is the one to send. If it is nil, the place needs only to be seen.
	event *suilv1.FleetEvent
	due   time.Time
}

func nextTurn(r store.Reader, to Receiver) (turn, error) {
	place, err := placeOf(r, to)
	if err != nil {
		return turn{}, err
	}
	events, err := r.FleetEvents(store.Page[int64]{After: place.GetDelivered(), Limit: 1})
	if len(events) == 0 {
		return turn{place: place, due: place.GetSeenAt().AsTime().Add(seenEvery)}, err
	}
	due := place.GetRetryAt()
	if place.GetLeasedUntil() != nil {
		due = place.GetLeasedUntil()
	}
	return turn{place: place, event: events[0], due: due.AsTime()}, nil
}

// step takes the receiver's turn if it is due, and returns when to look again.
func (c *Courier) step(ctx context.Context, to Receiver) (time.Time, error) {
	// Most wake-ups find nothing to do, and should not cost a commit.
	t, err := store.Get(ctx, c.options.Store, func(r store.Reader) (turn, error) { return nextTurn(r, to) })
	if err != nil || time.Now().Before(t.due) {
		return t.due, err
	}
	var taken bool
	err = c.options.Store.Update(ctx, func(tx store.Tx) (err error) {
		if t, err = nextTurn(tx, to); err != nil {
			return err
		}
		if taken = !time.Now().Before(t.due); !taken {
			return nil
		}
		t.place.SeenAt = timestamppb.Now()
		if t.event != nil {
			t.place.LeasedUntil = timestamppb.New(time.Now().Add(lease))
		}
		return tx.PutWebhook(t.place)
	})
	if err != nil || !taken || t.event == nil {
		return t.due, err
	}
	return time.Now(), c.attempt(ctx, to, t)
}

// attempt sends a turn's event, records how that went, and gives the lease up.
func (c *Courier) attempt(ctx context.Context, to Receiver, t turn) error {
	after := proto.CloneOf(t.place)
	after.LeasedUntil = nil
	switch err := c.post(ctx, to, t.event); {
	case err == nil:
		after.Delivered, after.Failures, after.RetryAt = t.event.GetSequence(), 0, nil
	case ctx.Err() == nil: // A server that stops is no fault of the receiver's.
		pause := pauseAfter(after.GetFailures())
		after.Failures, after.RetryAt = after.GetFailures()+1, timestamppb.New(time.Now().Add(pause))
		c.options.Log.WarnContext(ctx, "a webhook failed", "webhook", to.String(), "event", t.event.GetId(), "error", err, "retry_in", pause)
	}
	return c.options.Store.Update(context.WithoutCancel(ctx), func(tx store.Tx) error {
		place, err := placeOf(tx, to)
		if err != nil || !proto.Equal(place.GetLeasedUntil(), t.place.GetLeasedUntil()) {
			return err // The lease ran out, and the place is another server's.
		}
		return tx.PutWebhook(after)
	})
}

func pauseAfter(earlierFailures int32) time.Duration {
	return min(firstPause<<min(earlierFailures, 16), lastPause)
}
