package view

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// Finding is one control on one node, or a node that has none.
type Finding struct {
	node    string
	control *suilv1.Control
}

// FindingsOf returns the findings of nodes, in order.
func FindingsOf(nodes []*suilv1.NodeCompliance) (findings []Finding) {
	for _, n := range nodes {
		if len(n.GetControls()) == 0 {
			findings = append(findings, Finding{n.GetNode(), &suilv1.Control{State: n.GetState(), Detail: n.GetDetail()}})
		}
		for _, c := range n.GetControls() {
			findings = append(findings, Finding{n.GetNode(), c})
		}
	}
	return findings
}

// Findings is the table of a compliance report.
func Findings() Table[Finding] {
	type control = *suilv1.Control
	return append(Table[Finding]{textColumn("node", func(f Finding) string { return f.node })},
		through(func(f Finding) control { return f.control },
			textColumn("resource", func(c control) string {
				if c.GetId() == nil {
					return ""
				}
				return phrase.Resource(c.GetId())
			}),
			Column[control]{
				Name:  "state",
				Cell:  func(c control) styled.Line { return complianceStyle(c.GetState()).Text(Words(c.GetState())) },
				Exact: func(c control) string { return plain.Word(c.GetState()) },
			},
			timeColumn("seen", control.GetSeenAt),
			idColumn("commit", control.GetCommit, phrase.ShortHash),
			Column[control]{Name: "value", Cell: valueAndDetail, Exact: control.GetValue},
			csvOnly("wanted", control.GetWanted),
			csvOnly("detail", control.GetDetail),
			csvOnly("module", control.GetModule),
			csvOnly("tags", func(c control) string { return strings.Join(c.GetTags(), ",") }),
			csvOnly("revision", control.GetRevision),
			csvOnly("report_ref", control.GetReportRef),
		)...)
}

func valueAndDetail(c *suilv1.Control) styled.Line {
	if c.GetValue() == "" || c.GetDetail() == "" {
		return styled.Plain.Text(cmp.Or(c.GetValue(), c.GetDetail()))
	}
	return separated(" ", styled.Plain.Text(c.GetValue()), styled.Faint.Text("("+c.GetDetail()+")"))
}

func complianceStyle(state suilv1.ComplianceState) styled.Style {
	switch state {
	case suilv1.ComplianceState_COMPLIANCE_STATE_PASSING:
		return styled.Green
	case suilv1.ComplianceState_COMPLIANCE_STATE_FAILING:
		return styled.Red
	}
	return styled.Yellow
}

// ComplianceCounts yields each state, with how many of the nodes are in it.
func ComplianceCounts(nodes []*suilv1.NodeCompliance) iter.Seq2[suilv1.ComplianceState, int] {
	counts := map[suilv1.ComplianceState]int{}
	for _, n := range nodes {
		counts[n.GetState()]++
	}
	return func(yield func(suilv1.ComplianceState, int) bool) {
		for state := suilv1.ComplianceState_COMPLIANCE_STATE_PASSING; state <= suilv1.ComplianceState_COMPLIANCE_STATE_NOT_SEEN_LATELY; state++ {
			if !yield(state, counts[state]) {
				return
			}
		}
	}
}

// Compliance returns the findings, followed by a count of the nodes. No value is cut to fit
// a terminal, since the values are what the report is for.
func Compliance(nodes []*suilv1.NodeCompliance, findings []Finding) []styled.Line {
	var counts []string
	for state, count := range ComplianceCounts(nodes) {
		if count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", Words(state)))
		}
	}
	return append(Findings().Lines(findings, 0), nil, styled.Bold.Textf("%s: %s.", phrase.Count(len(nodes), "node"), strings.Join(counts, ", ")))
}
