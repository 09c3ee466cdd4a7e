package rollout

import (
	"errors"
	"fmt"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// pausedLast returns the nodes to put at the end of a run, so that no canary is a
// node that will be skipped.
func pausedLast(r store.ScheduleReader, run *suilv1.Run) (map[string]bool, error) {
	if run.GetOverridePause() {
		return nil, nil
	}
	pauses, err := ledger.Pauses(r, time.Now())
	paused := map[string]bool{}
	for _, pause := range pauses {
		paused[pause.GetNode()] = true
	}
	return paused, err
}

// skipPaused takes the paused nodes out of those that an apply was to start, and
// returns the others. A pause counts at a node's turn, however late it came.
func skipPaused(tx Tx, progress *storev1.Progress, nodes []*storev1.RunNode) (rest []*storev1.RunNode, _ error) {
	if !progress.GetApply() || progress.GetOverridePause() {
		return nodes, nil
	}
	for _, node := range nodes {
		pause, err := ledger.PauseOf(tx, node.GetNode(), time.Now())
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
		if err := errors.Join(tx.PutRunNode(node), history.Publish(tx, node.GetRunId(), event)); err != nil {
			return nil, err
		}
	}
	return rest, nil
}
