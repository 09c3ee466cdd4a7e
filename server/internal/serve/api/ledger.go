package api

import (
	"context"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

func (s services) ListRows(ctx context.Context, req *suilv1.ListRowsRequest) (*suilv1.ListRowsResponse, error) {
	if req.GetNode() != "" && req.GetJob() != "" {
		return nil, fault.Invalid.Errorf("rows are listed by node or by job, not both")
	}
	rows, next, err := pagedRecords(ctx, s.State, req, (*suilv1.ConvergenceRun).GetId, func(r store.Reader, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
		switch {
		case req.GetNode() != "":
			return r.MachineRows(ledgerrow.MachineID(r.Account(), req.GetNode()), page)
		case req.GetJob() != "":
			return r.JobRows(req.GetJob(), page)
		}
		return r.Rows(page)
	})
	if err == nil && len(rows) == 0 && req.GetNode() != "" && req.GetPageToken() == "" {
		err = s.checkMachine(ctx, req.GetNode())
	}
	return &suilv1.ListRowsResponse{Rows: rows, NextPageToken: next}, err
}

// checkMachine returns an error if no machine has the name, so that a typo does not
// look like a machine with no runs.
func (s services) checkMachine(ctx context.Context, name string) error {
	machines, err := ledger.Machines(ctx, s.State, s.Library, ledger.Question{
		Now: time.Now(), Request: &suilv1.ListMachinesRequest{Targets: &suilv1.Selector{Nodes: []string{name}}}, Page: store.Page[string]{Limit: 1},
	})
	if err == nil && (len(machines) == 0 || machines[0].GetName() != name) {
		return fault.NotFound.Errorf("no machine is named %q", name).Hint("rows are listed by one name, not by a glob")
	}
	return err
}

func (s services) ListDrift(ctx context.Context, req *suilv1.ListDriftRequest) (*suilv1.ListDriftResponse, error) {
	rowID := func(d *suilv1.Drift) string { return d.GetRun().GetId() }
	drift, next, err := paged(req, rowID, func(page store.Page[string]) ([]*suilv1.Drift, error) {
		return ledger.Drift(ctx, s.State, s.Library, req, page)
	})
	return &suilv1.ListDriftResponse{Drift: drift, NextPageToken: next}, err
}

func (s services) ListResourceHistory(ctx context.Context, req *suilv1.ListResourceHistoryRequest) (*suilv1.ListResourceHistoryResponse, error) {
	rowID := func(c *suilv1.RunChanges) string { return c.GetRun().GetId() }
	history, next, err := paged(req, rowID, func(page store.Page[string]) ([]*suilv1.RunChanges, error) {
		return ledger.History(ctx, s.State, s.Library, req, page)
	})
	return &suilv1.ListResourceHistoryResponse{History: history, NextPageToken: next}, err
}

func (s services) GetUsage(ctx context.Context, req *suilv1.GetUsageRequest) (_ *suilv1.GetUsageResponse, err error) {
	at := time.Now()
	if req.GetPeriod() != "" {
		if at, err = time.Parse("2006-01", req.GetPeriod()); err != nil {
			return nil, fault.Invalid.Errorf("the period %.40q is not a month such as 2027-01", req.GetPeriod())
		}
	}
	// An embedded server does no metering in the background, so catch up first.
	if err := ledger.Meter(ctx, s.State, time.Now()); err != nil {
		return nil, err
	}
	return store.Get(ctx, s.State, func(r store.Reader) (*suilv1.GetUsageResponse, error) { return ledger.Usage(r, at) })
}

func (s services) ForgetMachines(ctx context.Context, req *suilv1.ForgetMachinesRequest) (*suilv1.ForgetMachinesResponse, error) {
	machines, err := ledger.Forget(ctx, s.State, s.Library, callerOf(ctx).GetActor(), req.GetTargets())
	return &suilv1.ForgetMachinesResponse{Machines: machines}, err
}
