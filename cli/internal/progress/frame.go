package progress

import (
	"slices"
	"strings"
	"time"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

const (
	tick     = 100 * time.Millisecond
	waveRows = 4
	// slow is how long a node spends on one thing before the frame says so.
	slow = 5 * time.Second
)

// frame draws the run on at most height lines: its progress, its waves, and then
// its nodes. If they do not all fit, it keeps the failed ones and the running ones.
func (s *State) frame(width, height int, elapsed time.Duration, now time.Time) []styled.Line {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spin := styled.Cyan.Text(string(spinner[int(elapsed/tick)%len(spinner)]))
	rows := nodeRows{spin: spin, now: now, width: width}

	lines := slices.Concat([]styled.Line{nil}, s.progress(spin, width, elapsed), []styled.Line{nil})
	room := height - len(lines)
	all := s.byName()
	if len(s.waves) == 0 {
		return append(lines, rows.some(slices.DeleteFunc(all, func(n *node) bool { return len(n.delays.current) == 0 }), room, "slow")...)
	}
	if len(all) <= room {
		return append(lines, rows.draw(all)...)
	}

	// Show first the nodes that have spent longest on their current step. They are the likeliest to need
	// attention, and this order keeps the rows from jumping.
	running := slices.DeleteFunc(all, func(n *node) bool { return !n.running() })
	slices.SortStableFunc(running, func(a, b *node) int { return a.since.Compare(b.since) })
	failures := rows.some(s.failed, max(room/2, room-len(running)), "failed")
	return slices.Concat(lines, failures, rows.some(running, room-len(failures), "running"))
}

// progress returns a bar for the run, and one for the current wave and its neighbours.
func (s *State) progress(spin styled.Line, width int, elapsed time.Duration) []styled.Line {
	title := styled.Join(spin, styled.Bold.Text(" "+phrase.Title(s.Run)))
	clock := styled.Faint.Text(elapsed.Truncate(time.Second).String())
	if len(s.waves) == 0 {
		// No event says that a probe has ended, so probed nodes are only counted.
		doing := "compiling"
		if len(s.nodes) > 0 {
			doing += ", and probing " + phrase.Count(len(s.nodes), "node")
		}
		return view.Align([][]styled.Line{{title, styled.Plain.Text(doing), clock}})
	}

	var done, total int
	for _, w := range s.waves {
		done, total = done+w.done, total+len(w.nodes)
	}
	length := min(max(width/5, 8), 40)
	rows := [][]styled.Line{{title, bar(length, done, len(s.failed), total), styled.Plain.Textf("%d/%d", done, total), clock, view.Counts(s.Run, &s.counts)}}
	if len(s.waves) > 1 {
		first := max(0, min(s.wave-2, len(s.waves)-waveRows))
		for i, w := range s.waves[first:min(first+waveRows, len(s.waves))] {
			style := styled.Faint
			if first+i+1 == s.wave {
				style = styled.Plain
			}
			rows = append(rows, []styled.Line{
				style.Textf("  wave %d/%d", first+i+1, len(s.waves)), bar(length, w.done, w.failed, len(w.nodes)), style.Textf("%d/%d", w.done, len(w.nodes)),
			})
		}
	}
	return view.Align(rows)
}

// bar is full only when all is done, and shows even one failure in a thousand.
func bar(length, done, failed, total int) styled.Line {
	total = max(total, done, 1)
	red := (length*failed + total - 1) / total
	green := max(0, length*done/total-red)
	return styled.Join(
		styled.Green.Text(strings.Repeat("█", green)),
		styled.Red.Text(strings.Repeat("█", red)),
		styled.Faint.Text(strings.Repeat("░", max(0, length-green-red))))
}

// nodeRows draws nodes, a line each.
type nodeRows struct {
	spin  styled.Line
	now   time.Time
	width int
}

// some draws as many nodes as there is room for, and counts the rest.
func (r nodeRows) some(nodes []*node, room int, what string) []styled.Line {
	switch {
	case len(nodes) <= room:
		return r.draw(nodes)
	case room < 1:
		return nil
	}
	return append(r.draw(nodes[:room-1]), styled.Faint.Textf("  and %d more %s", len(nodes)-room+1, what))
}

func (r nodeRows) draw(nodes []*node) []styled.Line {
	rows := make([][]styled.Line, len(nodes))
	for i, n := range nodes {
		mark, doing, detail := r.cells(n)
		if len(detail) > 0 {
			doing = styled.Join(doing.Fit(r.width/2), styled.Plain.Text("  "), detail)
		}
		rows[i] = []styled.Line{styled.Join(mark, styled.Plain.Text(" "+n.name).Fit(r.width/3)), doing}
	}
	return view.Align(rows)
}

func (r nodeRows) cells(n *node) (mark, doing, detail styled.Line) {
	row := n.final.GetRow()
	switch {
	case row.GetFailure() != nil:
		cause, _, _ := strings.Cut(row.GetFailure().GetMessage(), "\n")
		return styled.Red.Text("✗"), view.NodeStatus(n.final), styled.Plain.Text(cause)
	case n.final.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED:
		return styled.Faint.Text("·"), view.NodeStatus(n.final), nil
	case n.final != nil:
		return styled.Green.Text("✓"), view.NodeStatus(n.final), n.effort()
	case len(n.delays.current) > 0:
		d := n.delays.current[0]
		return r.spin, styled.Plain.Text(d.name), styled.Yellow.Text(r.now.Sub(d.since).Truncate(time.Second).String())
	case !n.running():
		return styled.Faint.Text("·"), styled.Faint.Text("waiting"), nil
	}
	doing = styled.Cyan.Text(view.Words(n.phase))
	if n.resource != "" {
		doing = styled.Plain.Text(n.resource)
	}
	if spent := r.now.Sub(n.since); spent >= slow {
		detail = styled.Yellow.Text(spent.Truncate(time.Second).String() + " ")
	}
	return r.spin, doing, styled.Join(detail, styled.Faint.Text(n.output))
}
