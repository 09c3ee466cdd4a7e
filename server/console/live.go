package console

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

const (
	// afterParam is the number of the last event that a page shows.
	afterParam = "after"
	// longestWait is how long a live page waits for news. It is less than proxies let a request idle.
	longestWait = 20 * time.Second
)

// live lets static/live.js ask for a run's page as soon as that has changed. Each answer is the whole
// page, so nothing is lost with a connection, any server can give the next, and each checks the token.
func live(s screen) screen {
	return func(r *request) (response, error) {
		if r.param(afterParam) == "" {
			return s(r)
		}
		after, err := strconv.ParseInt(r.param(afterParam), 10, 64)
		if err != nil {
			return nil, fault.Invalid.Errorf("%q is not the number of an event", r.param(afterParam))
		}
		r.awaitEvent(r.PathValue("run"), after)

		query := r.URL.Query()
		query.Del(afterParam)
		r.URL.RawQuery = query.Encode()
		return s(r)
	}
}

// awaitEvent returns when a run has a later event, or will have none soon. The screen meets any error again, and shows it.
func (r *request) awaitEvent(run string, after int64) {
	ctx, cancel := context.WithTimeout(r.Context(), longestWait)
	defer cancel()
	if events, err := r.api.Runs.WatchRun(ctx, &suilv1.WatchRunRequest{RunId: run, AfterSequence: after}); err == nil {
		_, _ = events.Recv()
	}
}

// nextURL returns where the script gets the page after this one. It is empty once the run has ended.
func (r *request) nextURL(t *timeline) string {
	if !isRunning(t.run) {
		return ""
	}
	return r.samePage(afterParam, strconv.FormatInt(t.sequence, 10))
}

// withTimeline calls show with all that has happened in a run. What show returns must not point into the timeline's own state.
func withTimeline[V any](r *request, run *suilv1.Run, show func(*timeline) (V, error)) (none V, _ error) {
	if run.GetExpired() {
		t, err := r.expiredTimeline(run)
		if err != nil {
			return none, err
		}
		return show(t)
	}
	kept := r.timelines.get(run.GetId())
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if err := r.catchUp(&kept.timeline, run); err != nil {
		return none, err
	}
	return show(&kept.timeline)
}

// catchUp reads the events that a timeline lacks. It asks even if it lacks none, so that the API decides who sees it.
func (r *request) catchUp(t *timeline, run *suilv1.Run) error {
	events, err := r.api.Runs.WatchRun(r.Context(), &suilv1.WatchRunRequest{
		RunId: run.GetId(), AfterSequence: t.sequence, NoWait: true, ResultsOnly: !isRunning(run),
	})
	for err == nil {
		var next *suilv1.WatchRunResponse
		if next, err = events.Recv(); err == nil {
			t.record(next.GetEvent())
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	// The record has the approvals, but may be from before the last event.
	if !t.ended || !isRunning(run) {
		t.run = run
	}
	return nil
}

// expiredTimeline has what is left of a run without its events: how each node ended.
func (r *request) expiredTimeline(run *suilv1.Run) (*timeline, error) {
	t := &timeline{run: run, ended: true}
	for req := (&suilv1.ListRunNodesRequest{RunId: run.GetId(), PageSize: largestPage}); ; {
		resp, err := r.api.History.ListRunNodes(r.Context(), req)
		if err != nil {
			return nil, err
		}
		for _, node := range resp.GetNodes() {
			t.restore(node)
		}
		if req.PageToken = resp.GetNextPageToken(); req.GetPageToken() == "" {
			return t, nil
		}
	}
}

// timelines keeps those of the runs that were shown last, so that a page reads only the new events.
// Users share them, since whoever may watch a run sees the same events. The zero value is ready to use.
type timelines struct {
	mu     sync.Mutex
	recent []*keptTimeline // the latest first
}

type keptTimeline struct {
	id     string
	expiry *time.Timer

	mu       sync.Mutex
	timeline timeline
}

const (
	maxTimelines = 16
	keepTimeline = 10 * time.Minute
)

func (c *timelines) get(id string) *keptTimeline {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.take(id)
	if kept == nil {
		kept = &keptTimeline{id: id}
	}
	kept.expiry = time.AfterFunc(keepTimeline, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.take(id)
	})
	if c.recent = slices.Insert(c.recent, 0, kept); len(c.recent) > maxTimelines {
		c.take(c.recent[maxTimelines].id)
	}
	return kept
}

// take removes a run's timeline and returns it, if it is kept. The caller holds mu.
func (c *timelines) take(id string) *keptTimeline {
	i := slices.IndexFunc(c.recent, func(k *keptTimeline) bool { return k.id == id })
	if i < 0 {
		return nil
	}
	kept := c.recent[i]
	kept.expiry.Stop()
	c.recent = slices.Delete(c.recent, i, i+1)
	return kept
}
