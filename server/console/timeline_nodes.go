package console

import (
	"cmp"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

// A nodeState is how a node of a run stands. It is also the word in a URL.
type nodeState string

const (
	nodeFailed      nodeState = "failed"
	nodeUnreachable nodeState = "unreachable"
	nodeUnknown     nodeState = "unknown"
	nodeRunning     nodeState = "running"
	nodeChanged     nodeState = "changed"
	nodeUnchanged   nodeState = "unchanged"
	nodeSkipped     nodeState = "skipped"
	nodePending     nodeState = "pending"
)

// nodeStates are in the order in which they matter.
var nodeStates = []nodeState{nodeFailed, nodeUnreachable, nodeUnknown, nodeRunning, nodeChanged, nodeUnchanged, nodeSkipped, nodePending}

func (t *timeline) stateOf(n *runNode) nodeState {
	row := n.final.GetRow()
	switch {
	case n.final.GetState() == suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED:
		return nodeSkipped
	case row.GetFailure().GetReason() == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE:
		return nodeUnreachable
	case row.GetFailure() != nil:
		return nodeFailed
	case row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED:
		return nodeUnchanged
	case row.GetFinishedAt() != nil:
		return nodeChanged
	case t.ended && !n.untried:
		return nodeUnknown
	case t.ended || n.phase <= suilv1.Phase_PHASE_QUEUED:
		return nodePending
	}
	return nodeRunning
}

// badge returns the state as it is called in a run of that sort.
func (s nodeState) badge(run *suilv1.Run) badge {
	switch {
	case s == nodeChanged && isPlan(run):
		return badge{toneChanged, "to change"}
	case s == nodeChanged && run.GetCommand() != nil:
		return badge{toneOK, "succeeded"}
	case s == nodeUnchanged && run.GetFetch() != nil:
		return badge{toneOK, "found"}
	case s == nodePending && isRunning(run):
		return badge{toneMuted, "waiting"}
	case s == nodePending:
		return badge{toneMuted, "not tried"}
	}
	tones := map[nodeState]tone{
		nodeFailed: toneFailed, nodeUnreachable: toneWarn, nodeUnknown: toneWarn, nodeRunning: toneRunning,
		nodeChanged: toneChanged, nodeUnchanged: toneOK, nodeSkipped: tonePaused,
	}
	return badge{tones[s], string(s)}
}

// A nodeLine is one node of a run, as pages show it.
type nodeLine struct {
	Name, URL string
	State     badge
	Wave      int32
	// Detail says what it is doing, or why it ended as it did.
	Detail, Output string
	Row            *suilv1.ConvergenceRun
}

func (t *timeline) line(n *runNode) nodeLine {
	const longestDetail = 300
	line := nodeLine{
		Name: n.name, URL: reportURL(t.run.GetId(), n.name), State: t.stateOf(n).badge(t.run), Row: n.final.GetRow(),
		Detail: cmp.Or(n.final.GetRow().GetFailure().GetMessage(), n.final.GetMessage()),
	}
	if n.final == nil && !t.ended {
		line.Detail, line.Output = cmp.Or(n.busyWith, words(n.phase)), n.output
	}
	line.Detail = phrase.Clip(line.Detail, longestDetail)
	return line
}

// namesIn returns the names of the nodes in a state, in the run's order.
func (t *timeline) namesIn(state nodeState) (names []string) {
	for _, n := range t.order {
		if t.stateOf(n) == state {
			names = append(names, n.name)
		}
	}
	return names
}
