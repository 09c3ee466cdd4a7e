package client

import (
	"context"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ListAuditEntries returns the newest entries that the request asks for.
func (c *Client) ListAuditEntries(ctx context.Context, request *suilv1.ListAuditEntriesRequest, limit int) ([]*suilv1.AuditEntry, error) {
	request = proto.CloneOf(request)
	return pages(limit, func(size int32, token string) ([]*suilv1.AuditEntry, string, error) {
		request.PageSize, request.PageToken = size, token
		r, err := c.Audit.ListAuditEntries(ctx, request)
		return r.GetEntries(), r.GetNextPageToken(), err
	})
}
