package client

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListPauses returns the pauses in force.
func (c *Client) ListPauses(ctx context.Context) ([]*suilv1.Pause, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Pause, string, error) {
		r, err := c.Schedule.ListPauses(ctx, &suilv1.ListPausesRequest{PageSize: size, PageToken: token})
		return r.GetPauses(), r.GetNextPageToken(), err
	})
}
