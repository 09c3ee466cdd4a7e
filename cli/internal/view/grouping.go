package view

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Grouping collects remarks about nodes, and shows each distinct remark once, under the nodes that it
// applies to. It stores one copy of each, so identical nodes cost little memory. The zero value is
// ready to use.
type Grouping struct {
	distinct map[[sha256.Size]byte]*remark
	nodes    map[string]*remarks
}

type remark struct {
	lines []styled.Line
	// reason follows the lines, unless the remark before gave the same one.
	reason string
}

// remarks are those of one node, in order.
type remarks struct {
	list  []*remark
	index map[string]int // by topic
}

// Set records lines about a node, in place of any on the same topic.
func (g *Grouping) Set(node, topic string, lines []styled.Line) {
	g.set(node, topic, &remark{lines: lines})
}

// SetResult records a resource's result. One package can leave dozens of resources unknown or skipped
// for the same reason, so consecutive ones show that reason once.
func (g *Grouping) SetResult(node string, r *suilv1.ResourceResult) {
	topic := Resource(r.GetId())
	waits := r.GetOutcome() == suilv1.Outcome_OUTCOME_KNOWN_AFTER_APPLY || r.GetOutcome() == suilv1.Outcome_OUTCOME_SKIPPED
	if waits && len(r.GetChanges())+len(r.GetNotes()) == 0 {
		g.set(node, topic, &remark{lines: []styled.Line{resultHeading(r)}, reason: r.GetMessage()})
	} else {
		g.Set(node, topic, Result(r))
	}
}

// SetRemarks records what a node's report says besides its results.
func (g *Grouping) SetRemarks(node string, r Remarks) {
	for _, l := range leftovers(r) {
		g.Set(node, "* "+Resource(l.GetId()), leftover(l)) // A part of it may have a result too.
	}
	for _, warning := range r.GetWarnings() {
		g.Set(node, warning, Warning(warning))
	}
}

func (g *Grouping) set(node, topic string, said *remark) {
	if g.nodes == nil {
		g.distinct, g.nodes = map[[sha256.Size]byte]*remark{}, map[string]*remarks{}
	}
	text := fmt.Appendf(nil, "%q", said.reason)
	for _, line := range said.lines {
		text = fmt.Appendln(text, line)
	}
	sum := sha256.Sum256(text)
	if g.distinct[sum] == nil {
		g.distinct[sum] = said
	}

	if g.nodes[node] == nil {
		g.nodes[node] = &remarks{index: map[string]int{}}
	}
	r := g.nodes[node]
	if i, ok := r.index[topic]; ok {
		r.list[i] = g.distinct[sum]
		return
	}
	r.index[topic] = len(r.list)
	r.list = append(r.list, g.distinct[sum])
}

// Lines returns a section for each set of nodes, the largest first. Each section
// starts with a blank line.
func (g *Grouping) Lines(w Width) []styled.Line {
	var order []*remark
	holders := map[*remark][]string{}
	for _, node := range slices.Sorted(maps.Keys(g.nodes)) {
		for _, r := range g.nodes[node].list {
			if len(r.lines) == 0 {
				continue
			}
			if holders[r] == nil {
				order = append(order, r)
			}
			holders[r] = append(holders[r], node)
		}
	}

	var sections []*section
	byNodes := map[string]*section{}
	for _, r := range order {
		key := strings.Join(holders[r], "\n")
		if byNodes[key] == nil {
			byNodes[key] = &section{nodes: holders[r]}
			sections = append(sections, byNodes[key])
		}
		byNodes[key].remarks = append(byNodes[key].remarks, r)
	}
	slices.SortStableFunc(sections, func(a, b *section) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })

	var lines []styled.Line
	for _, s := range sections {
		lines = append(lines, s.lines(w)...)
	}
	return lines
}

// section holds the remarks that apply to exactly one set of nodes.
type section struct {
	nodes   []string
	remarks []*remark
}

func (s *section) lines(w Width) []styled.Line {
	var label styled.Line
	if len(s.nodes) > 1 {
		label = styled.Bold.Text(Count(len(s.nodes), "node") + ":")
	}
	var body []styled.Line
	for i, r := range s.remarks {
		body = append(body, r.lines...)
		if i == 0 || r.reason != s.remarks[i-1].reason {
			body = append(body, styled.Indent(detail, styled.Faint.Block(r.reason)...)...)
		}
	}
	return slices.Concat([]styled.Line{nil}, w.names(label, styled.Bold, s.nodes, briefRows), styled.Indent(2, body...))
}
