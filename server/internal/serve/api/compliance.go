package api

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/compliance"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListCompliance(ctx context.Context, req *suilv1.ListComplianceRequest) (*suilv1.ListComplianceResponse, error) {
	source := compliance.Source{Store: s.State, Library: s.Library, StoreKey: s.Engine.StoreKey}
	nodes, next, err := paged(req, (*suilv1.NodeCompliance).GetNode, func(page store.Page[string]) ([]*suilv1.NodeCompliance, error) {
		return source.List(ctx, req, page)
	})
	return &suilv1.ListComplianceResponse{Nodes: nodes, NextPageToken: next}, err
}
