package client

import (
	"context"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListCompliance returns every node that the request selects, with its controls.
func (c *Client) ListCompliance(ctx context.Context, req *suilv1.ListComplianceRequest) ([]*suilv1.NodeCompliance, error) {
	const mostNodes = 250 // Each may have thousands of controls.
	req = proto.CloneOf(req)
	return pages(0, func(size int32, token string) ([]*suilv1.NodeCompliance, string, error) {
		req.PageSize, req.PageToken = min(size, mostNodes), token
		r, err := c.Compliance.ListCompliance(ctx, req)
		return r.GetNodes(), r.GetNextPageToken(), err
	})
}
