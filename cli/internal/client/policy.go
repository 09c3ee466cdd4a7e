package client

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListEnvironments returns the environments of the server's policy.
func (c *Client) ListEnvironments(ctx context.Context) ([]*suilv1.EnvironmentStatus, error) {
	response, err := c.Policy.ListEnvironments(ctx, &suilv1.ListEnvironmentsRequest{})
	return response.GetEnvironments(), err
}

// ListApprovals returns the plans that wait to be approved or applied, newest first.
func (c *Client) ListApprovals(ctx context.Context) ([]*suilv1.Run, error) {
	return pages(0, func(size int32, token string) ([]*suilv1.Run, string, error) {
		response, err := c.Policy.ListApprovals(ctx, &suilv1.ListApprovalsRequest{PageSize: size, PageToken: token})
		return response.GetPlans(), response.GetNextPageToken(), err
	})
}
