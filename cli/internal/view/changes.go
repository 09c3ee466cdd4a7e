package view

import (
	"cmp"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Changes tells, run by run, what changed on which nodes and by whom. It takes the ledger's entries, newest first,
// and by id those runs of commands that are still known.
func (w Width) Changes(entries []*suilv1.RunChanges, commands map[string]*suilv1.Run) (lines []styled.Line) {
	type job struct {
		first   *suilv1.RunChanges // the entry that started first
		changes Grouping
	}
	var jobs []*job
	byRef := map[string]*job{}
	for _, entry := range entries {
		row := entry.GetRun()
		ref := row.GetTool().String() + cmp.Or(row.GetExternalRef(), row.GetId())
		if byRef[ref] == nil {
			byRef[ref] = new(job)
			jobs = append(jobs, byRef[ref])
		}
		byRef[ref].first = entry
		for _, c := range entry.GetResources() {
			byRef[ref].changes.Set(row.GetNode(), phrase.Resource(c.GetId()), []styled.Line{resourceChange(c, entry.GetDrift())})
		}
	}
	for i, j := range jobs {
		if i > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, changesHeading(j.first.GetRun(), commands[j.first.GetRun().GetExternalRef()]))
		for _, s := range j.changes.sections() {
			lines = append(lines, styled.Indent(2, s.lines(max(0, w-2))...)...)
		}
	}
	return lines
}

func changesHeading(row *suilv1.ConvergenceRun, command *suilv1.Run) styled.Line {
	what := cmp.Or(row.GetAction(), "apply") + " " + phrase.ShortRun(row.GetExternalRef())
	if row.GetTool() != suilv1.Tool_TOOL_SUIL {
		what = "imported by " + row.GetTriggeredBy()
	} else if commit := row.GetSiteCommit(); commit != "" {
		what += ", commit " + phrase.ShortHash(commit)
	}
	if command != nil {
		what += ": " + phrase.CommandLine(command.GetCommand())
	}
	return separated("  ", styled.Bold.Text(localTime(row.GetStartedAt())), styled.Bold.Text(author(row)), styled.Faint.Text(what))
}

// author returns who made a row's changes. Another tool's report does not say, so it is the tool.
func author(row *suilv1.ConvergenceRun) string {
	if row.GetTool() != suilv1.Tool_TOOL_SUIL {
		return Words(row.GetTool())
	}
	return row.GetTriggeredBy()
}

func resourceChange(c *suilv1.ResourceChange, drift suilv1.DriftKind) styled.Line {
	heading := headingAs(c.GetKind(), &suilv1.ResourceResult{Id: c.GetId(), Outcome: c.GetOutcome(), Cause: c.GetCause()})
	line := separated(" ", heading, styled.Plain.Text(strings.Join(c.GetAttributes(), ", ")))
	if drift != suilv1.DriftKind_DRIFT_KIND_UNSPECIFIED && c.GetCause() == suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE {
		line = separated(" ", line, styled.Faint.Text("(drift)"))
	}
	return line
}
