package api

import (
	"cmp"
	"context"
	"strconv"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/store"
)

func (s services) ListRuns(ctx context.Context, req *suilv1.ListRunsRequest) (*suilv1.ListRunsResponse, error) {
	runs, next, err := pagedRecords(ctx, s.State, req, (*suilv1.Run).GetId, func(r store.Reader, page store.Page[string]) ([]*suilv1.Run, error) {
		return listRuns(r, req, page)
	})
	return &suilv1.ListRunsResponse{Runs: runs, NextPageToken: next}, err
}

// listRuns keeps reading until it has a full page of runs that match the request.
func listRuns(r store.RunReader, req *suilv1.ListRunsRequest, page store.Page[string]) ([]*suilv1.Run, error) {
	list := r.RequestedRuns
	if req.GetScheduled() || req.GetNode() != "" {
		list = func(page store.Page[string]) ([]*storev1.Run, error) { return r.Runs(req.GetNode(), page) }
	}
	wanted := func(run *suilv1.Run) bool {
		return cmp.Or(req.GetMode(), run.GetMode()) == run.GetMode() && cmp.Or(req.GetState(), run.GetState()) == run.GetState() &&
			(req.GetScheduled() || run.GetTrigger() != suilv1.Trigger_TRIGGER_INTERVAL)
	}
	var runs []*suilv1.Run
	for {
		records, err := list(page)
		if err != nil || len(records) == 0 {
			return runs, err
		}
		for _, record := range records {
			page.After = record.GetInfo().GetId()
			if !wanted(record.GetInfo()) {
				continue
			}
			run, err := history.Describe(r, record)
			if runs = append(runs, run); err != nil || len(runs) == page.Limit {
				return runs, err
			}
		}
	}
}

func (s services) GetRun(ctx context.Context, req *suilv1.GetRunRequest) (*suilv1.GetRunResponse, error) {
	run, err := s.run(ctx, req.GetRunId())
	return &suilv1.GetRunResponse{Run: run}, err
}

func (s services) ListRunNodes(ctx context.Context, req *suilv1.ListRunNodesRequest) (*suilv1.ListRunNodesResponse, error) {
	return store.Get(ctx, s.State, func(r store.Reader) (*suilv1.ListRunNodesResponse, error) {
		run, err := history.Find(r, req.GetRunId())
		if err != nil {
			return nil, err
		}
		position := func(node *storev1.RunNode) string { return strconv.Itoa(int(node.GetPosition())) }
		nodes, next, err := paged(req, position, func(page store.Page[string]) ([]*storev1.RunNode, error) {
			after, err := strconv.ParseInt(cmp.Or(page.After, "0"), 10, 32)
			if err != nil {
				return nil, errPageToken
			}
			return r.RunNodes(run.GetInfo().GetId(), store.Page[int32]{After: int32(after), Limit: page.Limit})
		})
		resp := &suilv1.ListRunNodesResponse{Nodes: make([]*suilv1.RunNode, len(nodes)), NextPageToken: next}
		for i, node := range nodes {
			if resp.Nodes[i], err = history.DescribeNode(r, node); err != nil {
				break
			}
		}
		return resp, err
	})
}

func (s services) GetReport(ctx context.Context, req *suilv1.GetReportRequest) (*suilv1.GetReportResponse, error) {
	if req.GetRunId() == ledger.ImportRef {
		return importedReport(ctx, s.State, req.GetNode())
	}
	report, err := store.Get(ctx, s.State, func(r store.Reader) (*suilv1.Report, error) {
		return history.FindReport(r, req.GetRunId(), req.GetNode())
	})
	if err != nil {
		return nil, err
	}
	return &suilv1.GetReportResponse{Report: report}, s.unseal(ctx, req.GetShowSensitive(), report.GetResources()...)
}

func (s services) GetRunCatalog(ctx context.Context, req *suilv1.GetRunCatalogRequest) (*suilv1.GetRunCatalogResponse, error) {
	return store.Get(ctx, s.State, func(r store.Reader) (*suilv1.GetRunCatalogResponse, error) {
		return history.FindCatalog(r, req.GetRunId(), req.GetNode())
	})
}
