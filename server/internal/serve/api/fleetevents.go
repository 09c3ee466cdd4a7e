package api

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListFleetEvents(ctx context.Context, req *suilv1.ListFleetEventsRequest) (*suilv1.ListFleetEventsResponse, error) {
	if types := events.Types(); req.GetType() != "" && !slices.Contains(types, req.GetType()) {
		return nil, fault.Invalid.Errorf("no event has the type %q", req.GetType()).Hint("the types are %s", strings.Join(types, ", "))
	}
	sequence := func(event *suilv1.FleetEvent) string { return strconv.FormatInt(event.GetSequence(), 10) }
	events, next, err := pagedRecords(ctx, s.State, req, sequence, func(r store.Reader, page store.Page[string]) ([]*suilv1.FleetEvent, error) {
		after, err := strconv.ParseInt(cmp.Or(page.After, "0"), 10, 64)
		if err != nil {
			return nil, errPageToken
		}
		return listFleetEvents(r, req, store.Page[int64]{After: after, Limit: page.Limit})
	})
	return &suilv1.ListFleetEventsResponse{Events: events, NextPageToken: next}, err
}

// listFleetEvents keeps reading until it has a full page of events that match the request.
func listFleetEvents(r store.FleetEventReader, req *suilv1.ListFleetEventsRequest, page store.Page[int64]) ([]*suilv1.FleetEvent, error) {
	var wanted []*suilv1.FleetEvent
	for {
		events, err := r.LatestFleetEvents(page)
		if err != nil || len(events) == 0 {
			return wanted, err
		}
		for _, event := range events {
			if len(wanted) == page.Limit || event.GetTime().AsTime().Before(req.GetSince().AsTime()) {
				return wanted, nil
			}
			if cmp.Or(req.GetType(), event.GetType()) == event.GetType() && cmp.Or(req.GetNode(), event.GetNode()) == event.GetNode() {
				wanted = append(wanted, event)
			}
			page.After = event.GetSequence()
		}
	}
}
