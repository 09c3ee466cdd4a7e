package api

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

type auditService struct {
	suilv1.UnimplementedAuditServiceServer
	*Backend
}

func (s auditService) ListAuditEntries(ctx context.Context, req *suilv1.ListAuditEntriesRequest) (*suilv1.ListAuditEntriesResponse, error) {
	entries, next, err := paged(req, (*suilv1.AuditEntry).GetId, func(page store.Page[string]) ([]*suilv1.AuditEntry, error) {
		return store.Get(ctx, s.State, func(r store.Reader) ([]*suilv1.AuditEntry, error) { return r.AuditEntries(page) })
	})
	return &suilv1.ListAuditEntriesResponse{Entries: entries, NextPageToken: next}, err
}
