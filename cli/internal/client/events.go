package client

import (
	"context"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListFleetEvents returns the newest events that the request asks for.
func (c *Client) ListFleetEvents(ctx context.Context, request *suilv1.ListFleetEventsRequest, limit int) ([]*suilv1.FleetEvent, error) {
	request = proto.CloneOf(request)
	return pages(limit, func(size int32, token string) ([]*suilv1.FleetEvent, string, error) {
		request.PageSize, request.PageToken = size, token
		r, err := c.FleetEvents.ListFleetEvents(ctx, request)
		return r.GetEvents(), r.GetNextPageToken(), err
	})
}
