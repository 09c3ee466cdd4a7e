package view

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Environments is the table of a policy's environments.
func Environments() Table[*suilv1.EnvironmentStatus] {
	type row = *suilv1.EnvironmentStatus
	return Table[row]{
		textColumn("name", func(e row) string { return e.GetEnvironment().GetName() }),
		idColumn("revision", row.GetRevision, phrase.ShortHash),
		{Name: "commit", Exact: row.GetCommit},
		{Name: "nodes", Cell: environmentNodes, Exact: func(e row) string { return fmt.Sprint(e.GetNodes()) }},
		{Name: "behind", Exact: func(e row) string { return strings.Join(e.GetBehind(), ",") }},
		idColumn("rollback", row.GetRollbackRevision, phrase.ShortHash),
		{Name: "needs", Cell: environmentNeeds},
	}
}

func environmentNodes(e *suilv1.EnvironmentStatus) styled.Line {
	if behind := len(e.GetBehind()); behind > 0 && e.GetRevision() != "" {
		return styled.Yellow.Textf("%d, %d behind", e.GetNodes(), behind)
	}
	return styled.Plain.Textf("%d", e.GetNodes())
}

func environmentNeeds(e *suilv1.EnvironmentStatus) styled.Line {
	var frozen, from, approvals styled.Line
	if freeze := e.GetFreeze(); freeze.GetReason() != "" {
		frozen = styled.Red.Textf("frozen (%s)", freeze.GetReason())
	} else if freeze != nil {
		frozen = styled.Red.Text("frozen")
	}
	if name := e.GetEnvironment().GetFrom(); name != "" {
		from = styled.Plain.Text("from " + name)
	}
	if n := e.GetEnvironment().GetApprovals(); n > 0 {
		approvals = styled.Plain.Text(phrase.Count(n, "approval"))
	}
	return separated(", ", frozen, from, approvals)
}

// Approvals is the table of the plans that wait.
func Approvals() Table[*suilv1.Run] {
	return Table[*suilv1.Run]{
		idColumn("plan", (*suilv1.Run).GetId, phrase.ShortRun),
		textColumn("by", (*suilv1.Run).GetTriggeredBy),
		idColumn("revision", (*suilv1.Run).GetRevision, phrase.ShortHash),
		{Name: "action", Cell: planAction, Exact: phrase.Action},
		{Name: "nodes", Cell: planNodes, Exact: func(r *suilv1.Run) string { return fmt.Sprint(r.GetCounts().GetTotal()) }},
		textColumn("approvals", func(r *suilv1.Run) string { return approvalsGiven(r.GetApproval()) }),
		timeColumn("expires", func(r *suilv1.Run) *timestamppb.Timestamp { return r.GetApproval().GetExpiresAt() }),
		listColumn("environments", func(r *suilv1.Run) []string { return r.GetApproval().GetEnvironments() }),
	}
}

// planAction returns what a plan's apply would do, such as "apply", "apply nginx" or "task app.migrate".
func planAction(plan *suilv1.Run) styled.Line {
	if plan.GetTask() != nil {
		return styled.Plain.Text(phrase.Action(plan))
	}
	return separated(" ", styled.Plain.Text("apply"), styled.Plain.Text(strings.Join(plan.GetModules(), ",")))
}

// planNodes names a plan's nodes if its targets name just those few, and otherwise counts them.
func planNodes(plan *suilv1.Run) styled.Line {
	const maxNamed = 3
	named, total := plan.GetTargets().GetNodes(), int(plan.GetCounts().GetTotal())
	if len(named) == total && total <= maxNamed {
		return styled.Plain.Text(strings.Join(named, ","))
	}
	return styled.Plain.Textf("%d", total)
}

func approvalsGiven(a *suilv1.Approval) string {
	return fmt.Sprintf("%d of %d", a.GetNeeded()-a.GetMissing(), a.GetNeeded())
}

// Approved says how far a plan has come that the user has just approved.
func Approved(plan *suilv1.Run) []styled.Line {
	lines := []styled.Line{styled.Plain.Textf("Approved plan %s, which now has %s approvals.", phrase.ShortRun(plan.GetId()), approvalsGiven(plan.GetApproval()))}
	if plan.GetApproval().GetMissing() == 0 {
		lines = append(lines, NextStep("To apply it", ApplyCommand(plan)))
	}
	return lines
}

// ApplyCommand returns the command that applies a plan.
func ApplyCommand(plan *suilv1.Run) string {
	command := "suilctl apply"
	if task := plan.GetTask(); task != nil {
		command = "suilctl task run " + task.GetName()
	}
	if command += " --plan " + phrase.ShortRun(plan.GetId()); plan.GetOverridePause() {
		command += " --override-pause"
	}
	return command
}
