package view

import (
	"fmt"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

func isPlan(run *suilv1.Run) bool { return run.GetMode() == suilv1.RunMode_RUN_MODE_PLAN }

// Heading names a run and what it works from.
func Heading(run *suilv1.Run) styled.Line {
	about := "revision " + phrase.ShortHash(run.GetRevision())
	if run.GetCommit() != "" {
		about += ", commit " + phrase.ShortHash(run.GetCommit())
	}
	if run.GetEnvironment() != "" {
		about += ", environment " + run.GetEnvironment()
	}
	if run.GetOverridePolicy() != "" {
		about += ", policy overridden"
	}
	if len(run.GetModules()) > 0 {
		about += ", only " + strings.Join(run.GetModules(), ", ")
	}
	if run.GetTask() != nil {
		about = phrase.Action(run) + ", " + about
	}
	return separated(" ", styled.Bold.Text(phrase.Title(run)+" "+phrase.ShortRun(run.GetId())), styled.Faint.Text("("+about+")"))
}

// Waves lists the nodes of each wave.
func (w Width) Waves(waves []*suilv1.Wave) []styled.Line {
	const terminalRows = 10
	var lines []styled.Line
	for i, wave := range waves {
		if w > 0 && i == terminalRows && len(waves) > terminalRows+1 {
			return append(lines, styled.Faint.Textf("  and %d more waves", len(waves)-i))
		}
		label := styled.Faint.Textf("  wave %d (%s):", i+1, phrase.Count(len(wave.GetNodes()), "node"))
		lines = append(lines, w.names(label, styled.Plain, wave.GetNodes(), briefRows)...)
	}
	return lines
}

// Listing names every one of nodes after a blank line and a label. It is empty
// if there are none.
func (w Width) Listing(label string, nodes []string) []styled.Line {
	if len(nodes) == 0 {
		return nil
	}
	head := styled.Yellow.Textf("%s (%s):", label, phrase.Count(len(nodes), "node"))
	return append([]styled.Line{nil}, w.names(head, styled.Plain, nodes, allRows)...)
}

// NodeStatus says in a word or two where a node of a run stands.
func NodeStatus(node *suilv1.RunNode) styled.Line {
	switch node.GetState() {
	case suilv1.RunNodeState_RUN_NODE_STATE_FINISHED:
		return separated("; ", rowStatus(node.GetRow()), styled.Faint.Text(node.GetMessage()))
	case suilv1.RunNodeState_RUN_NODE_STATE_RUNNING:
		return styled.Cyan.Text("running")
	case suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED:
		return separated(": ", styled.Faint.Text("skipped"), styled.Faint.Text(node.GetMessage()))
	}
	return styled.Faint.Text("not tried")
}

func rowStatus(row *suilv1.ConvergenceRun) styled.Line {
	if row == nil {
		return nil
	}
	if word := adHocSuccess(row.GetAction()); word != "" && row.GetFinishedAt() != nil && row.GetFailure() == nil {
		return styled.Green.Text(word)
	}
	if row.GetNoop() && row.GetFailure().GetReason() == suilv1.FailureReason_FAILURE_REASON_APPLY {
		return status(row.GetStatus(), nil) // "failed (apply)" would say that a plan had applied something.
	}
	return status(row.GetStatus(), row.GetFailure())
}

func status(s suilv1.ConvergenceStatus, failure *suilv1.Failure) styled.Line {
	switch s {
	case suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNSPECIFIED:
		return styled.Cyan.Text("running")
	case suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED:
		return styled.Green.Text("unchanged")
	case suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED:
		return styled.Yellow.Text("changed")
	case suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP:
		return styled.Yellow.Text("would change")
	}
	switch failure.GetReason() {
	case suilv1.FailureReason_FAILURE_REASON_UNSPECIFIED:
		return styled.Red.Text(Words(s))
	case suilv1.FailureReason_FAILURE_REASON_UNREACHABLE:
		return styled.Red.Text("unreachable")
	}
	return styled.Red.Text("failed (" + Words(failure.GetReason()) + ")")
}

// NodeEffort says how many of a node's resources changed, and how long that took.
func NodeEffort(row *suilv1.ConvergenceRun) styled.Line {
	var resources string
	switch total := phrase.Count(row.GetResourcesTotal(), "resource"); {
	case adHocSuccess(row.GetAction()) != "":
	case row.GetResourcesChanged() > 0:
		resources = fmt.Sprintf("%d of %s", row.GetResourcesChanged(), total)
	case row.GetResourcesTotal() > 0 && row.GetFailure() == nil:
		resources = total
	}
	return separated(", ", styled.Faint.Text(resources), styled.Faint.Text(phrase.Elapsed(row.GetStartedAt(), row.GetFinishedAt())))
}

// Counts counts a run's nodes that have ended, by how they ended.
func Counts(run *suilv1.Run, counts *suilv1.NodeCounts) styled.Line {
	changed, unchanged := "changed", "unchanged"
	switch {
	case isPlan(run):
		changed = "to change"
	case run.GetCommand() != nil:
		changed = adHocSuccess("exec")
	case run.GetFetch() != nil:
		unchanged = adHocSuccess("fetch")
	}
	return separated(", ",
		countOf(styled.Yellow, counts.GetChanged(), changed),
		countOf(styled.Green, counts.GetUnchanged(), unchanged),
		countOf(styled.Red, counts.GetFailed(), "failed"),
		countOf(styled.Red, counts.GetUnreachable(), "unreachable"),
		countOf(styled.Faint, counts.GetSkipped(), "skipped"))
}

func countOf(style styled.Style, n int32, what string) styled.Line {
	if n == 0 {
		return nil
	}
	return style.Textf("%d %s", n, what)
}

// allCounts counts all of a run's nodes.
func allCounts(run *suilv1.Run) styled.Line {
	counts, pending := run.GetCounts(), "never tried"
	if run.GetState() == suilv1.RunState_RUN_STATE_RUNNING {
		pending = "waiting"
	}
	if counts.GetTotal() == 0 {
		return styled.Plain.Text("no nodes")
	}
	return separated(", ", Counts(run, counts),
		countOf(styled.Cyan, counts.GetRunning(), "running"), countOf(styled.Yellow, counts.GetPending(), pending))
}

// Summary returns the last lines of a run: how it ended, its node counts, and any remarks.
func Summary(run *suilv1.Run, remarks ...string) []styled.Line {
	title := styled.Red.Text(phrase.Title(run) + " " + Words(run.GetState()) + ":")
	switch run.GetState() {
	case suilv1.RunState_RUN_STATE_SUCCEEDED:
		title = styled.Bold.Text(phrase.Title(run) + ":")
	case suilv1.RunState_RUN_STATE_RUNNING:
		title = styled.Bold.Text(phrase.Title(run) + " so far:")
	}
	if took := phrase.Elapsed(run.GetStartedAt(), run.GetFinishedAt()); took != "" {
		remarks = slices.Concat(remarks, []string{took})
	}
	line := separated("; ", separated(" ", title, allCounts(run)), styled.Faint.Text(strings.Join(remarks, ", ")))
	return slices.Concat(stages(run), []styled.Line{line}, styled.Indent(2, styled.Plain.Block(run.GetMessage())...))
}

// ApplyPurpose returns the words that introduce a plan's [ApplyCommand].
func ApplyPurpose(plan *suilv1.Run) string {
	if plan.GetPolicyRefuses() {
		return "Once the policy allows it"
	}
	return "To apply exactly this"
}

// NextStep suggests a command.
func NextStep(purpose, command string) styled.Line {
	return separated(" ", styled.Faint.Text(purpose+":"), styled.Plain.Text(command))
}
