package console

import (
	"strconv"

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
	// Findings come from the run's report. If that is not kept, Changes from the ledger stand in for them.
	Findings []findingView
	Changes  []*suilv1.ResourceChange
	More     int
}

const (
	// runsWithDiffs is the size of a page of runs whose reports are read.
	runsWithDiffs = 10
	// runSize is the room that each has for its findings, in bytes.
	runSize = 6000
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
		run.Changes, run.More = firstOf(c.GetResources(), fewResources)
		if err := run.loadFindings(r, runSize); err != nil {
			return err
		}
		v.History.Changes = append(v.History.Changes, run)
	}
	v.Pager = r.pager(resp.GetNextPageToken())
	return err
}

// loadFindings reads the run's report, if there is one, and keeps about as much as fits in room bytes.
func (run *nodeRun) loadFindings(r *request, room int) error {
	if run.Row.URL() == "" {
		return nil
	}
	resp, err := r.api.History.GetReport(r.Context(), &suilv1.GetReportRequest{RunId: run.Row.GetExternalRef(), Node: run.Row.GetNode()})
	if code := codeOf(err); code == codes.NotFound || code == codes.FailedPrecondition {
		return nil
	} else if err != nil {
		return err
	}
	all := reportFindings(resp.GetReport(), false)
	for i := 0; i < len(all) && room > 0; i++ {
		shown := all[i].view(run.Row.GetId() + "-" + strconv.Itoa(i))
		size, cut := shown.abridge()
		if room -= size; cut {
			shown.Whole = run.Row.URL()
		}
		run.Findings = append(run.Findings, shown)
	}
	run.Changes, run.More = nil, len(all)-len(run.Findings)
	return nil
}
