package view

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"suil.dev/suil/cli/internal/styled"
)

// Grouping gathers what there is to say about nodes, and says each thing once,
// under the nodes it holds for. It keeps one copy of each, so its size follows
// the variety of a fleet. The zero value is ready to use.
type Grouping struct {
	distinct map[[sha256.Size]byte]*remark
	nodes    map[string]*remarks
}

type remark struct{ lines []styled.Line }

// remarks are those of one node, in order.
type remarks struct {
	list  []*remark
	index map[string]int // by topic
}

// Set records lines about a node, in place of any on the same topic.
func (g *Grouping) Set(node, topic string, lines []styled.Line) {
	if g.nodes == nil {
		g.distinct, g.nodes = map[[sha256.Size]byte]*remark{}, map[string]*remarks{}
	}
	var text []byte
	for _, line := range lines {
		text = fmt.Appendln(text, line)
	}
	sum := sha256.Sum256(text)
	if g.distinct[sum] == nil {
		g.distinct[sum] = &remark{lines}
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

	type section struct {
		nodes []string
		body  []styled.Line
	}
	var sections []*section
	byNodes := map[string]*section{}
	for _, r := range order {
		key := strings.Join(holders[r], "\n")
		if byNodes[key] == nil {
			byNodes[key] = &section{nodes: holders[r]}
			sections = append(sections, byNodes[key])
		}
		byNodes[key].body = append(byNodes[key].body, r.lines...)
	}
	slices.SortStableFunc(sections, func(a, b *section) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })

	var lines []styled.Line
	for _, s := range sections {
		lines = append(lines, w.section(s.nodes, s.body)...)
	}
	return lines
}

func (w Width) section(nodes []string, body []styled.Line) []styled.Line {
	var label styled.Line
	if len(nodes) > 1 {
		label = styled.Bold.Text(Count(len(nodes), "node") + ":")
	}
	return slices.Concat([]styled.Line{nil}, w.names(label, styled.Bold, nodes, briefRows), styled.Indent(2, body...))
}
