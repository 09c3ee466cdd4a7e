package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

type ledgerRow = *suilv1.ConvergenceRun

// through adapts the columns of a Part to rows of type T that contain one.
func through[T, Part any](part func(T) Part, columns ...Column[Part]) Table[T] {
	table := make(Table[T], len(columns))
	for i, c := range columns {
		table[i].Name = c.Name
		if c.Cell != nil {
			table[i].Cell = func(row T) styled.Line { return c.Cell(part(row)) }
		}
		if c.Exact != nil {
			table[i].Exact = func(row T) string { return c.Exact(part(row)) }
		}
	}
	return table
}

func wordColumn[T any, E protoreflect.Enum](name string, value func(T) E) Column[T] {
	column := textColumn(name, func(row T) string { return Words(value(row)) })
	column.Exact = func(row T) string { return plain.Word(value(row)) }
	return column
}

func countColumn(name string, count func(ledgerRow) *int32) Column[ledgerRow] {
	return textColumn(name, func(r ledgerRow) string {
		if count(r) == nil {
			return ""
		}
		return fmt.Sprint(*count(r))
	})
}

func csvOnly[T any](name string, text func(T) string) Column[T] {
	return Column[T]{Name: name, Exact: text}
}

// rowStart returns the columns that say which run a line is about.
func rowStart() Table[ledgerRow] {
	return Table[ledgerRow]{
		timeColumn("started", ledgerRow.GetStartedAt),
		textColumn("node", ledgerRow.GetNode),
		wordColumn("tool", ledgerRow.GetTool),
		wordColumn("trigger", ledgerRow.GetTrigger),
		csvOnly("triggered_by", ledgerRow.GetTriggeredBy),
		csvOnly("config_revision", ledgerRow.GetConfigRevision),
		csvOnly("report_ref", ledgerRow.GetReportRef),
	}
}

// Rows is the table of the ledger's rows.
func Rows() Table[ledgerRow] {
	return append(rowStart(),
		Column[ledgerRow]{Name: "status", Cell: rowStatus, Exact: func(r ledgerRow) string { return plain.Word(r.GetStatus()) }},
		countColumn("total", func(r ledgerRow) *int32 { return r.ResourcesTotal }),
		countColumn("changed", func(r ledgerRow) *int32 { return r.ResourcesChanged }),
		countColumn("failed", func(r ledgerRow) *int32 { return r.ResourcesFailed }),
		csvOnly("noop", func(r ledgerRow) string { return strconv.FormatBool(r.GetNoop()) }),
		csvOnly("finished", func(r ledgerRow) string { return exactTime(r.GetFinishedAt()) }),
		csvOnly("failure", func(r ledgerRow) string { return plain.Word(r.GetFailure().GetReason()) }),
		csvOnly("external_ref", ledgerRow.GetExternalRef),
		csvOnly("id", ledgerRow.GetId),
		csvOnly("action", ledgerRow.GetAction),
	)
}

// Drift is the table of the runs that found drift.
func Drift() Table[*suilv1.Drift] {
	return append(through((*suilv1.Drift).GetRun, rowStart()...),
		wordColumn("drift", (*suilv1.Drift).GetKind),
		textColumn("resources", func(d *suilv1.Drift) string {
			var names []string
			for _, change := range d.GetResources() {
				names = append(names, phrase.Resource(change.GetId()))
			}
			return strings.Join(names, ", ")
		}),
	)
}

// ResourceHistory is the table of what runs did to some resources.
func ResourceHistory() Table[*suilv1.RunChanges] {
	return append(through((*suilv1.RunChanges).GetRun, rowStart()...),
		wordColumn("drift", (*suilv1.RunChanges).GetDrift),
		textColumn("what", func(c *suilv1.RunChanges) string {
			var parts []string
			for _, change := range c.GetResources() {
				part := phrase.Resource(change.GetId()) + " " + Words(change.GetOutcome())
				if attributes := change.GetAttributes(); len(attributes) > 0 {
					part += " (" + strings.Join(attributes, ", ") + ")"
				}
				parts = append(parts, part)
			}
			return strings.Join(parts, ", ")
		}),
	)
}

// Usage is the table of one period's machines by tool. A tool that is not set stands for all.
func Usage(period *timestamppb.Timestamp) Table[*suilv1.ToolUsage] {
	return Table[*suilv1.ToolUsage]{
		textColumn("period", func(*suilv1.ToolUsage) string { return period.AsTime().Format("2006-01") }),
		textColumn("tool", func(u *suilv1.ToolUsage) string { return cmp.Or(plain.Word(u.GetTool()), "all") }),
		textColumn("machines", func(u *suilv1.ToolUsage) string { return fmt.Sprint(u.GetMachines()) }),
	}
}

// Imported returns a line for each file that was imported.
func Imported(files []*suilv1.ImportResult) (lines []styled.Line) {
	for _, f := range files {
		if f.GetRefusal() == "" {
			lines = append(lines, styled.Plain.Textf("%s: %s added, %d already known", f.GetName(), phrase.Count(f.GetAdded(), "run"), f.GetKnown()))
		}
	}
	return lines
}

// Refusal says why a file was not imported.
func Refusal(f *suilv1.ImportResult) []styled.Line {
	return labelled(styled.Plain.Text(f.GetName()+":"), f.GetRefusal())
}
