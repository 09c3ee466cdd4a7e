package view

import (
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Run returns a stored run: its properties, its changes and failures, and its nodes.
func (w Width) Run(run *suilv1.Run, nodes []*suilv1.RunNode, reports []*suilv1.Report) []styled.Line {
	var found Results
	for _, report := range reports {
		for _, r := range report.GetResources() {
			if r.GetOutcome() != suilv1.Outcome_OUTCOME_UNCHANGED {
				found.SetResult(report.GetNode(), r)
			}
		}
		found.Changes.SetRemarks(report.GetNode(), report)
	}
	for _, node := range nodes {
		found.SetEnd(node)
	}
	lines := properties(
		"run", run.GetId(),
		"mode", Words(run.GetMode()),
		"action", phrase.Action(run),
		"state", Words(run.GetState()),
		"started", localTime(run.GetStartedAt())+" by "+run.GetTriggeredBy(),
		"revision", run.GetRevision(),
		"commit", run.GetCommit(),
		"modules", strings.Join(run.GetModules(), ", "),
		"environment", run.GetEnvironment(),
		"overrode policy", run.GetOverridePolicy(),
		"approval", approvalState(run.GetApproval()),
		"plan", run.GetPlanId(),
		"resumes", run.GetResumedFrom(),
		"detail", expiry(run))
	return slices.Concat(lines, paragraph(Problems(run.GetProblems())), found.Lines(w),
		paragraph(RunNodes().Lines(nodes, w)), paragraph(Summary(run)))
}

// approvalState returns a line such as "1 of 2, by user:ann; expires 2027-01-31 09:00".
func approvalState(a *suilv1.Approval) string {
	if a == nil {
		return ""
	}
	parts := []string{approvalsGiven(a)}
	for _, j := range a.GetJudgements() {
		if j.GetRejected() {
			return "rejected by " + j.GetActor()
		}
		if !j.GetRevoked() {
			parts = append(parts, "by "+j.GetActor())
		}
	}
	text := strings.Join(parts, ", ")
	if a.GetAppliedBy() != "" {
		return text + "; applied in run " + phrase.ShortRun(a.GetAppliedBy())
	}
	return text + "; expires " + localTime(a.GetExpiresAt())
}

func expiry(run *suilv1.Run) string {
	if !run.GetExpired() {
		return ""
	}
	return "expired, except for reports of changes and approved plans"
}

// Report returns all that a run found and did on one node.
func Report(report *suilv1.Report) []styled.Line {
	lines := []styled.Line{separated(" ",
		styled.Bold.Text(report.GetNode()+":"),
		status(report.GetStatus(), report.GetFailure()),
		styled.Faint.Text("("+phrase.Count(report.GetOperationsSent(), "operation")+" sent)"))}
	var body []styled.Line
	failure := report.GetFailure()
	tells := func(r *suilv1.ResourceResult) bool {
		return r.GetOutcome() == suilv1.Outcome_OUTCOME_FAILED && asFailure(r) == failureText(failure)
	}
	if failure != nil && !slices.ContainsFunc(report.GetResources(), tells) {
		body = Failure(failure)
	}
	for _, r := range report.GetResources() {
		heading := separated("  ", resultHeading(r), styled.Faint.Text(phrase.Position(r.GetPosition())))
		if took := r.GetDuration().AsDuration(); took > 0 {
			heading = separated("  ", heading, styled.Faint.Text(phrase.Duration(took)))
		}
		body = append(append(body, heading), resultDetails(r)...)
		if r.GetOutcome() != suilv1.Outcome_OUTCOME_FAILED {
			body = append(body, styled.Indent(detail, output(r.GetOutput())...)...)
		}
	}
	for _, o := range report.GetSlowObservations() {
		body = append(body, styled.Yellow.Text("slow: "+Observation(o)+" "+Took(o)))
	}
	for _, l := range phrase.Leftovers(report) {
		body = append(body, leftover(l)...)
	}
	for _, warning := range report.GetWarnings() {
		body = append(body, Warning(warning)...)
	}
	return append(lines, styled.Indent(2, body...)...)
}

// RunDiff returns how two runs differ.
func (w Width) RunDiff(diffs []*suilv1.DiffRunsResponse) []styled.Line {
	if len(diffs) == 0 {
		return styled.Plain.Block("The runs do not differ.")
	}
	var g Grouping
	for _, d := range diffs {
		switch d.GetKind() {
		case suilv1.DiffKind_DIFF_KIND_ADDED:
			g.Set(d.GetNode(), "node", styled.Green.Block("only in the second run"))
		case suilv1.DiffKind_DIFF_KIND_REMOVED:
			g.Set(d.GetNode(), "node", styled.Red.Block("only in the first run"))
		}
		for _, r := range d.GetResources() {
			g.Set(d.GetNode(), "catalog "+phrase.Resource(r.GetId()), resourceDiff(r))
		}
		for _, r := range d.GetResults() {
			heading := []styled.Line{styled.Plain.Text("result of " + phrase.Resource(r.GetId()))}
			g.Set(d.GetNode(), "result "+phrase.Resource(r.GetId()), slices.Concat(heading, side("first: ", r.GetBefore()), side("second:", r.GetAfter())))
		}
	}
	lines := append(g.Lines(w), nil, styled.Bold.Textf("The runs differ on %s.", phrase.Count(len(diffs), "node")))
	return lines[1:]
}

func side(label string, r *suilv1.ResourceResult) []styled.Line {
	outcome := styled.Faint.Text("no result")
	if r != nil {
		outcome = OutcomeStyle(r.GetOutcome()).Text(Words(r.GetOutcome()))
	}
	return styled.Indent(2, append([]styled.Line{separated(" ", styled.Faint.Text(label), outcome)}, resultDetails(r)...)...)
}

// properties aligns pairs of a name and a value, and leaves out the empty ones.
func properties(pairs ...string) []styled.Line {
	var rows [][]styled.Line
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			rows = append(rows, []styled.Line{styled.Faint.Text(pair[0]), styled.Plain.Text(pair[1])})
		}
	}
	return Align(rows)
}

// paragraph puts a blank line before lines, if there are any.
func paragraph(lines []styled.Line) []styled.Line {
	if len(lines) == 0 {
		return nil
	}
	return append([]styled.Line{nil}, lines...)
}
