package api

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/audit"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListAuditEntries(ctx context.Context, req *suilv1.ListAuditEntriesRequest) (*suilv1.ListAuditEntriesResponse, error) {
	entries, next, err := pagedRecords(ctx, s.State, req, (*suilv1.AuditEntry).GetId, func(r store.Reader, page store.Page[string]) ([]*suilv1.AuditEntry, error) {
		return audit.List(r, req, page)
	})
	return &suilv1.ListAuditEntriesResponse{Entries: entries, NextPageToken: next}, err
}
