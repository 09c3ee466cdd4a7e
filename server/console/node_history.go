package console

import (
	"slices"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// nodeHistory has either the runs that changed a node, with their diffs, or all its runs.
type nodeHistory struct {
	Views   []choice
	Changes []*nodeRun
	Rows    []rowView
}

// A nodeRun is a run on one node, with the first few resources that were not as they should be.
type nodeRun struct {
	Row   rowView
	Drift bool
	// Results come from the run's report. If that is not kept, Changes from the ledger stand in for them.
	Results []*suilv1.ResourceResult
	Changes []*suilv1.ResourceChange
	More    int
}

const (
	// runsWithDiffs is the size of a page of runs whose reports are read.
	runsWithDiffs = 10
	resultsOfRun  = 10
)

func (v *nodeView) loadHistory(r *request) error {
	show, views, err := r.oneOf("show", option{"changes", "Changes"}, option{"all", "All runs"})
	if err != nil {
		return err
	}
	v.History = &nodeHistory{Views: views}
	if show == "changes" {
		return v.loadChanges(r)
	}
	resp, err := r.api.Ledger.ListRows(r.Context(), &suilv1.ListRowsRequest{Node: v.GetName(), PageSize: pageSize, PageToken: r.pageToken()})
	for _, row := range resp.GetRows() {
		v.History.Rows = append(v.History.Rows, rowView{row})
	}
	v.Pager = r.pager(resp.GetNextPageToken())
	return err
}

func (v *nodeView) loadChanges(r *request) error {
	resp, err := r.api.Ledger.ListResourceHistory(r.Context(), &suilv1.ListResourceHistoryRequest{
		Resource: "*", Targets: onlyNode(v.GetName()), PageSize: runsWithDiffs, PageToken: r.pageToken(),
	})
	for _, c := range resp.GetHistory() {
		run := &nodeRun{Row: rowView{c.GetRun()}, Drift: c.GetDrift() != suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED}
		run.Changes, run.More = firstOf(c.GetResources(), resultsOfRun)
		if err := run.loadResults(r); err != nil {
			return err
		}
		v.History.Changes = append(v.History.Changes, run)
	}
	v.Pager = r.pager(resp.GetNextPageToken())
	return err
}

// loadResults reads the run's report, if there is one. Failures come first.
func (run *nodeRun) loadResults(r *request) error {
	if run.Row.URL() == "" {
		return nil
	}
	resp, err := r.api.History.GetReport(r.Context(), &suilv1.GetReportRequest{RunId: run.Row.GetExternalRef(), Node: run.Row.GetNode()})
	if code := codeOf(err); code == codes.NotFound || code == codes.FailedPrecondition {
		return nil
	} else if err != nil {
		return err
	}
	var failures, others []*suilv1.ResourceResult
	for _, result := range resp.GetReport().GetResources() {
		switch result.GetOutcome() {
		case suilv1.Outcome_OUTCOME_UNCHANGED, suilv1.Outcome_OUTCOME_SKIPPED:
		case suilv1.Outcome_OUTCOME_FAILED, suilv1.Outcome_OUTCOME_REVERTED, suilv1.Outcome_OUTCOME_UNKNOWN:
			failures = append(failures, result)
		default:
			others = append(others, result)
		}
	}
	run.Results, run.More = firstOf(slices.Concat(failures, others), resultsOfRun)
	run.Changes = nil
	return nil
}
