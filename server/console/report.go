package console

import (
	"slices"
	"strconv"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// reportView is one node's part in a run.
type reportView struct {
	// Run is nil if only the report is kept, as of an imported run or one that a later run repeated.
	Run              *suilv1.Run
	RunURL, RunTitle string
	Node             nodeLine
	Next, Reload     string

	// Report is nil until the node has ended.
	Report   *suilv1.Report
	Tabs     []choice
	Findings []findingView
	Resource string
	Pager    pager
}

func reportScreen(r *request) (response, error) {
	name := r.PathValue("node")
	v := reportView{Node: nodeLine{Name: name}, Reload: r.with()}
	run, err := r.getRun()
	if err != nil && codeOf(err) != codes.NotFound {
		return nil, err
	}
	id := r.PathValue("run")
	if run != nil {
		id, v.Run, v.RunURL, v.RunTitle = run.GetId(), run, pageURL(run), phrase.Title(run)+" "+phrase.ShortRun(run.GetId())
	}
	resp, err := r.api.History.GetReport(r.Context(), &suilv1.GetReportRequest{RunId: id, Node: name})
	switch {
	case err == nil:
		err = r.showReport(&v, resp.GetReport())
	case codeOf(err) == codes.NotFound && run != nil && !run.GetExpired():
		v, err = withTimeline(r, run, func(t *timeline) (reportView, error) { return r.showProgress(v, t, err) })
	}
	return page{Title: name + " · " + v.RunTitle, Section: "Runs", Template: "report", View: v, Script: "live.js"}, err
}

// showProgress shows a node that has no report, or returns noReport if the run lacks it.
func (r *request) showProgress(v reportView, t *timeline, noReport error) (reportView, error) {
	n := t.nodes[v.Node.Name]
	if n == nil {
		return v, noReport
	}
	if v.Node, v.Next = t.line(n), r.nextURL(t); n.final.GetRow() != nil {
		v.Next = r.with(afterParam, "0") // It has ended since the report was asked for.
	}
	return v, nil
}

func (r *request) showReport(v *reportView, report *suilv1.Report) error {
	v.Report, v.Node.State, v.Resource = report, stateBadge(report.GetStatus()), r.param("resource")
	everything := r.param("show") == "all"
	v.Tabs = []choice{
		{Label: "Changes and failures", URL: r.with("show", "", "resource", ""), Current: !everything && v.Resource == ""},
		{Label: "All resources", URL: r.with("show", "all", "resource", ""), Current: everything, Count: strconv.Itoa(len(report.GetResources()))},
	}
	all := reportFindings(report, everything)
	if v.Resource != "" {
		all = slices.DeleteFunc(reportFindings(report, true), func(f finding) bool { return f.result == nil || f.subject() != v.Resource })
	}
	next, err := r.offset()
	for room := findingsSize; err == nil && next < len(all) && room > 0; next++ {
		f := all[next]
		shown := f.view(strconv.Itoa(next))
		if f.result != nil {
			shown.Output, shown.Where = screenText(f.result.GetOutput()), phrase.Position(f.result.GetPosition())
			shown.Open = shown.Open && f.result.GetOutcome() != suilv1.Outcome_OUTCOME_UNCHANGED
		}
		// This is where lists send the user for the whole of a finding.
		if f.result != nil && v.Resource == "" {
			size, cut := shown.abridge()
			if room -= size; cut {
				shown.Whole = r.with("resource", f.subject())
			}
		}
		v.Findings = append(v.Findings, shown)
	}
	v.Pager = r.pagerAt(next, len(all))
	return err
}

// reportFindings returns what a report says, with what went wrong first.
func reportFindings(report *suilv1.Report, unchangedToo bool) []finding {
	var wrong, rest []finding
	var node runNode
	for _, result := range report.GetResources() {
		switch {
		case wentWrong(result):
			wrong, node.failed = append(wrong, finding{result: result}), append(node.failed, phrase.Resource(result.GetId()))
		case unchangedToo || result.GetOutcome() != suilv1.Outcome_OUTCOME_UNCHANGED:
			rest = append(rest, finding{result: result})
		}
	}
	if f := report.GetFailure(); f != nil && !node.resultExplains(f) {
		wrong = slices.Insert(wrong, 0, finding{failure: f})
	}
	for _, warning := range report.GetWarnings() {
		wrong = append(wrong, finding{warning: warning})
	}
	for _, l := range phrase.Leftovers(report) {
		rest = append(rest, finding{leftover: l})
	}
	return append(wrong, rest...)
}
