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

type fleetEventService struct {
	suilv1.UnimplementedFleetEventServiceServer
	*Backend
}

func (s fleetEventService) ListFleetEvents(ctx context.Context, req *suilv1.ListFleetEventsRequest) (*suilv1.ListFleetEventsResponse, error) {
	if types := events.Types(); req.GetType() != "" && !slices.Contains(types, req.GetType()) {
		return nil, fault.Invalid.Errorf("no event has the type %q", req.GetType()).Hint("the types are %s", strings.Join(types, ", "))
	}
	sequence := func(event *suilv1.FleetEvent) string { return strconv.FormatInt(event.GetSequence(), 10) }
	events, next, err := paged(req, sequence, func(page store.Page[string]) ([]*suilv1.FleetEvent, error) {
		after, err := strconv.ParseInt(cmp.Or(page.After, "0"), 10, 64)
		if err != nil {
			return nil, errPageToken
		}
		return store.Get(ctx, s.State, func(r store.Reader) ([]*suilv1.FleetEvent, error) {
			return listFleetEvents(r, req, store.Page[int64]{After: after, Limit: page.Limit})
		})
	})
	return &suilv1.ListFleetEventsResponse{Events: events, NextPageToken: next}, err
}

// listFleetEvents reads on until it has a page of the events asked for.
func listFleetEvents(r store.Reader, req *suilv1.ListFleetEventsRequest, page store.Page[int64]) ([]*suilv1.FleetEvent, error) {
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
