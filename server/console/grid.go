package console

import (
	"fmt"
	"slices"

	"suil.dev/suil/internal/phrase"
)

// These keep the grid of any run small.
const (
	// maxCells is how many nodes a grid names. With more, it names only some of those that need attention.
	maxCells     = 250
	maxRowCells  = 4
	maxStageRows = 12
)

// A gridStage is a stage of a rollout. A run without stages has one, with no name.
type gridStage struct {
	Number int
	Name   string
	Size   int
	Rows   []gridRow
}

// A gridRow is a wave or, where a stage has very many, several in a row.
type gridRow struct {
	Label, URL string
	Size       int
	Cells      []nodeLine
	// Shares stand in for the cells in a large run.
	Shares []share
}

// A share is the nodes in one state. X and Width place it in a bar whose width is the number of all nodes.
type share struct {
	State    badge
	URL      string
	X, Width int
}

// A wave is some nodes of a run, with the number of the first and the last wave that they are in.
type wave struct {
	first, last int32
	nodes       []*runNode
}

func (w wave) label() string {
	if w.last > w.first {
		return fmt.Sprintf("Waves %d–%d", w.first, w.last)
	}
	return fmt.Sprintf("Wave %d", w.first)
}

// stages returns the waves of each stage.
func (t *timeline) stages() (stages []phrase.Stage, waves [][]wave) {
	if stages = phrase.Stages(t.run); stages == nil {
		stages = []phrase.Stage{{Size: int32(len(t.order))}}
	}
	numbers, rest := t.waveNumbers(), t.order
	for _, stage := range stages {
		size := min(int(stage.Size), len(rest))
		nodes := slices.Clone(rest[:size])
		slices.SortStableFunc(nodes, func(a, b *runNode) int { return int(numbers[a] - numbers[b]) })
		var own []wave
		for _, n := range nodes {
			if len(own) == 0 || own[len(own)-1].last != numbers[n] {
				own = append(own, wave{first: numbers[n], last: numbers[n]})
			}
			own[len(own)-1].nodes = append(own[len(own)-1].nodes, n)
		}
		waves, rest = append(waves, own), rest[size:]
	}
	return stages, waves
}

// waveNumbers returns the wave in which each node has started, or is now expected to.
func (t *timeline) waveNumbers() map[*runNode]int32 {
	numbers := make(map[*runNode]int32, len(t.order))
	var earlier int32 // how many waves sooner than planned the last node started
	for _, n := range t.order {
		if n.startedIn > 0 && !isPlan(t.run) {
			earlier = n.plannedWave - n.startedIn
		}
		numbers[n] = n.plannedWave - earlier
	}
	return numbers
}

func (r *request) grid(t *timeline) (grid []gridStage) {
	stages, waves := t.stages()
	spare := maxCells
	for i, stage := range stages {
		shown := gridStage{Number: i + 1, Name: stage.Name, Size: int(stage.Size)}
		for _, w := range merged(waves[i], maxStageRows) {
			row := gridRow{Label: w.label(), Size: len(w.nodes)}
			span := fmt.Sprintf("%d-%d", w.first, w.last)
			row.URL = link(r.URL.EscapedPath(), "view", viewNodes, "waves", span)
			named := w.nodes
			if len(t.order) > maxCells {
				row.Shares = t.shares(w.nodes, func(s nodeState) string {
					return link(r.URL.EscapedPath(), "view", viewNodes, "waves", span, "state", string(s))
				})
				named = t.notable(w.nodes, min(maxRowCells, spare))
			}
			for _, n := range named {
				row.Cells = append(row.Cells, t.line(n))
			}
			shown.Rows, spare = append(shown.Rows, row), spare-len(named)
		}
		grid = append(grid, shown)
	}
	return grid
}

// merged joins neighbouring waves until there are no more than limit.
func merged(waves []wave, limit int) (rows []wave) {
	for chunk := range slices.Chunk(waves, max(1, (len(waves)+limit-1)/limit)) {
		row := wave{first: chunk[0].first, last: chunk[len(chunk)-1].last}
		for _, w := range chunk {
			row.nodes = append(row.nodes, w.nodes...)
		}
		rows = append(rows, row)
	}
	return rows
}

// shares counts nodes by state, and leaves out the states that none is in.
func (t *timeline) shares(nodes []*runNode, url func(nodeState) string) (shares []share) {
	counts, x := map[nodeState]int{}, 0
	for _, n := range nodes {
		counts[t.stateOf(n)]++
	}
	for _, state := range nodeStates {
		if n := counts[state]; n > 0 {
			shares, x = append(shares, share{State: state.badge(t.run), URL: url(state), X: x, Width: n}), x+n
		}
	}
	return shares
}

// notable returns up to limit nodes that have gone wrong, or else are running.
func (t *timeline) notable(nodes []*runNode, limit int) (found []*runNode) {
	for _, state := range []nodeState{nodeFailed, nodeUnreachable, nodeUnknown, nodeRunning} {
		for _, n := range nodes {
			if len(found) < limit && t.stateOf(n) == state {
				found = append(found, n)
			}
		}
	}
	return found
}
