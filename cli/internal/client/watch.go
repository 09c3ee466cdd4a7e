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
	// patience is how long a watcher waits for a server to come back.
	patience = 2 * time.Minute
)

// Watcher follows a run.
type Watcher interface {
	// Event receives each event once, in order.
	Event(*suilv1.Event)
	// Dropped is told when the connection is lost, before the watch resumes.
	Dropped()
}

// Watch hands w a run's events up to the last. If the connection to a suild
// drops, it takes up where it left off.
func (c *Client) Watch(ctx context.Context, runID string, w Watcher) error {
	request := &suilv1.WatchRunRequest{RunId: runID}
	var lostAt time.Time
	for {
		seen, began := request.GetAfterSequence(), time.Now()
		err := c.relay(ctx, request, w)
		if c.Server == "" || status.Code(err) != codes.Unavailable {
			return err
		}
		// A stream that brought nothing was still a connection if it lasted.
		if lostAt.IsZero() || request.GetAfterSequence() > seen || time.Since(began) > patience/4 {
			lostAt = time.Now()
			w.Dropped()
		}
		if time.Since(lostAt) > patience {
			return err
		}
		select {
		case <-time.After(retryDelay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// relay passes on the events of one stream, and moves request past each.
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
