package rollout

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// PauseOf returns the pause in force on a node, or nil.
func PauseOf(r store.Reader, node string, now time.Time) (*suilv1.Pause, error) {
	pause, err := store.Optional(r.Pause(node))
	if !inForce(pause, now) {
		return nil, err
	}
	return pause, nil
}

// Pauses returns the pauses in force, by node.
func Pauses(r store.Reader, now time.Time) ([]*suilv1.Pause, error) {
	pauses, err := r.Pauses(store.Page[string]{Limit: math.MaxInt})
	return slices.DeleteFunc(pauses, func(pause *suilv1.Pause) bool { return !inForce(pause, now) }), err
}

func inForce(pause *suilv1.Pause, now time.Time) bool {
	return pause != nil && now.Before(pause.GetUntil().AsTime())
}

// pausedLast returns the nodes to put at the end of a run, so that no canary is a
// node that will be skipped.
func pausedLast(r store.Reader, run *suilv1.Run) (map[string]bool, error) {
	if run.GetOverridePause() {
		return nil, nil
	}
	pauses, err := Pauses(r, time.Now())
	paused := map[string]bool{}
	for _, pause := range pauses {
		paused[pause.GetNode()] = true
	}
	return paused, err
}

// skipPaused takes the paused nodes out of those that an apply was to start, and
// returns the others. A pause counts at a node's turn, however late it came.
func skipPaused(tx store.Tx, progress *storev1.Progress, nodes []*storev1.RunNode) (rest []*storev1.RunNode, _ error) {
	if !progress.GetApply() || progress.GetOverridePause() {
		return nodes, nil
	}
	for _, node := range nodes {
		pause, err := PauseOf(tx, node.GetNode(), time.Now())
		if err != nil {
			return nil, err
		}
		if pause == nil {
			rest = append(rest, node)
			continue
		}
		pace.CountSkipped(progress)
		node.State = suilv1.RunNodeState_RUN_NODE_STATE_SKIPPED
		node.Message = fmt.Sprintf("paused by %s until %s: %s", pause.GetPausedBy(), pause.GetUntil().AsTime().Format(time.RFC3339), pause.GetReason())
		finished := &suilv1.NodeFinished{Node: &suilv1.RunNode{Node: node.GetNode(), Wave: node.GetWave(), State: node.GetState(), Message: node.GetMessage()}}
		event := &suilv1.Event{Node: node.GetNode(), Kind: &suilv1.Event_NodeFinished{NodeFinished: finished}}
		if err := errors.Join(tx.PutRunNode(node), publish(tx, node.GetRunId(), event)); err != nil {
			return nil, err
		}
	}
	return rest, nil
}
