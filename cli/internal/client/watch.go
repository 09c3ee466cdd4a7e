package client

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const (
	retryDelay = 250 * time.Millisecond
	// reconnectLimit is how long a watcher waits for a server to come back.
	reconnectLimit = 2 * time.Minute
)

// Watcher follows a run.
type Watcher interface {
	// Event receives each event once, in order.
	Event(*suilv1.Event)
	// Dropped is called when the connection is lost, before the watch resumes.
	Dropped()
}

// Watch passes each event of a run to w, until the run finishes. If the connection to a suild, or to
// the suilctl that holds the state, drops, it reconnects and continues after the last event.
func (c *Client) Watch(ctx context.Context, request *suilv1.WatchRunRequest, w Watcher) error {
	var lostAt time.Time
	for {
		seen, began := request.GetAfterSequence(), time.Now()
		err := c.relay(ctx, request, w)
		if status.Code(err) != codes.Unavailable {
			return err
		}
		// A stream that delivered an event, or stayed open for a while, had reconnected, so the time limit
		// starts again.
		if lostAt.IsZero() || request.GetAfterSequence() > seen || time.Since(began) > reconnectLimit/4 {
			lostAt = time.Now()
			w.Dropped()
		}
		if time.Since(lostAt) > reconnectLimit {
			return err
		}
		select {
		case <-time.After(retryDelay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// relay passes the events of one stream to w, and records in request how far it got.
func (c *Client) relay(ctx context.Context, request *suilv1.WatchRunRequest, w Watcher) error {
	stream, err := c.Runs.WatchRun(ctx, request)
	for err == nil {
		var response *suilv1.WatchRunResponse
		if response, err = stream.Recv(); err != nil {
			break
		}
		event := response.GetEvent()
		request.AfterSequence = event.GetSequence()
		w.Event(event)
		if event.GetRunFinished() != nil {
			return nil
		}
	}
	if errors.Is(err, io.EOF) {
		return status.Error(codes.Unavailable, "the server ended the watch before the run had finished")
	}
	return err
}
