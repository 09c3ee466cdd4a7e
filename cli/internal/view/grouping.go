package view

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/grouping"
	"suil.dev/suil/internal/phrase"
)

// Grouping collects remarks about nodes, and shows each distinct remark once, under the nodes that it
// applies to. The zero value is ready to use.
type Grouping struct{ remarks grouping.Remarks[remark] }

type remark struct {
	lines []styled.Line
	// brief takes the place of the lines if the remark before has the same text in common.
	brief  []styled.Line
	common string
}

// Set records lines about a node, in place of any on the same topic.
func (g *Grouping) Set(node, topic string, lines []styled.Line) {
	if len(lines) == 0 {
		g.remarks.Withdraw(node, topic)
		return
	}
	g.remarks.Set(node, topic, grouping.Exactly(fmt.Sprintf("%#v", lines)), remark{lines: lines})
}

// SetResult records a resource's result. One package can leave dozens of resources unknown or skipped for
// the same reason, and one transaction can fail dozens of packages. Consecutive ones show that reason or output once.
func (g *Grouping) SetResult(node string, r *suilv1.ResourceResult) {
	said := remark{lines: Result(r)}
	waits := r.GetOutcome() == suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY || r.GetOutcome() == suilv1.Outcome_OUTCOME_SKIPPED
	switch {
	case waits && len(r.GetChanges())+len(r.GetNotes()) == 0:
		said.brief, said.common = said.lines[:1], r.GetMessage()
	case r.GetOutcome() == suilv1.Outcome_OUTCOME_FAILED && len(phrase.OutputLines(r.GetOutput())) > 1:
		same := proto.CloneOf(r)
		same.Output = "(the same output as above)"
		said.brief, said.common = Result(same), r.GetOutput()
	}
	g.remarks.Set(node, phrase.Resource(r.GetId()), grouping.OfResult(node, r), said)
}

// SetFailure records why a node failed.
func (g *Grouping) SetFailure(node string, f *suilv1.Failure) {
	g.remarks.Set(node, "failure", grouping.OfFailure(node, f), remark{lines: Failure(f)})
}

// setSettings records how a node's own settings change, each as a remark that other nodes may share.
func (g *Grouping) setSettings(node string, settings []*suilv1.Change) {
	for _, c := range settings {
		lines := change(c)
		lines[0] = separated(" ", styled.Yellow.Text("~ node's"), lines[0])
		g.Set(node, "setting "+c.GetAttribute(), lines)
	}
}

// SetRemarks records what a node's report says besides its results.
func (g *Grouping) SetRemarks(node string, r phrase.Remarks) {
	for _, l := range phrase.Leftovers(r) {
		g.Set(node, "* "+phrase.Resource(l.GetId()), leftover(l)) // A part of it may have a result too.
	}
	for _, warning := range r.GetWarnings() {
		g.Set(node, warning, Warning(warning))
	}
}

// Lines returns a section for each set of nodes, the largest first. Each section
// starts with a blank line.
func (g *Grouping) Lines(w Width) (lines []styled.Line) {
	for _, s := range g.sections() {
		lines = append(append(lines, nil), s.lines(w)...)
	}
	return lines
}

// section holds the remarks that apply to exactly one set of nodes.
type section struct {
	nodes   []string
	remarks [][]styled.Line
}

func (g *Grouping) sections() (sections []section) {
	for _, s := range g.remarks.Sections() {
		remarks := make([][]styled.Line, len(s.Items))
		for i, item := range s.Items {
			remarks[i] = slices.Clip(item.Value.lines)
			if common := item.Value.common; i > 0 && common != "" && common == s.Items[i-1].Value.common {
				remarks[i] = slices.Clip(item.Value.brief)
			}
			if item.Varies {
				remarks[i] = append(remarks[i], styled.Indent(2, asOn(s.Nodes[0]))...)
			}
		}
		sections = append(sections, section{s.Nodes, remarks})
	}
	return sections
}

// asOn follows one node's text where that stands for several.
func asOn(node string) styled.Line {
	return styled.Faint.Text("(as on " + node + "; the others differ only in names, addresses or numbers)")
}

func (s section) lines(w Width) []styled.Line {
	var label styled.Line
	if len(s.nodes) > 1 {
		label = styled.Bold.Text(phrase.Count(len(s.nodes), "node") + ":")
	}
	return append(w.names(label, styled.Bold, s.nodes, briefRows), styled.Indent(2, slices.Concat(s.remarks...)...)...)
}
