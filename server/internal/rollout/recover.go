package rollout

import (
	"context"
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// Recover ends, as interrupted, the runs whose server died. No server may be working on the store.
func Recover(ctx context.Context, s store.Store) error {
	if active, err := store.Get(ctx, s, store.Reader.ActiveRuns); err != nil || len(active) == 0 {
		return err
	}
	return s.Update(ctx, func(tx store.Tx) error { return interruptAll(tx, "the server died during the run") })
}

// AfterRestore is for a store that was restored from a backup. The fleet may have moved on
// since that, so it suspends every hold, and drops the rollouts that were under way.
func AfterRestore(tx store.Tx) error {
	calendar, err := tx.Calendar()
	if err != nil {
		return err
	}
	calendar.Restored, calendar.RolloutOwed = false, false
	return errors.Join(tx.PutCalendar(calendar), machine.SuspendAll(tx), interruptAll(tx, "the store was restored to an earlier state"), ReviewWaiting(tx))
}

func interruptAll(tx Tx, reason string) error {
	active, err := tx.ActiveRuns()
	if err != nil {
		return err
	}
	for _, progress := range active {
		pace.Stop(progress, suilv1.RunState_RUN_STATE_INTERRUPTED, reason)
		progress.Prepared = true
		if err := interruptNodes(tx, progress); err != nil {
			return err
		}
	}
	return stop(tx, active...)
}

func interruptNodes(tx Tx, progress *storev1.Progress) error {
	nodes, err := history.Nodes(tx, progress.GetRunId())
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if node.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_RUNNING {
			continue
		}
		if err := finishNode(tx, progress, node, orphanReport(node)); err != nil {
			return err
		}
	}
	return nil
}

// abandon ends the node of a job whose server died. Nobody knows how far
// it came, so it is not done again, and counts against the run's budget.
func abandon(tx Tx, job store.Job) error {
	node, err := store.Optional(tx.RunNode(job.Run, job.Node)) // The run may have expired since.
	if err != nil || node.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_RUNNING {
		return err
	}
	return endOrphan(tx, node, orphanReport(node))
}

// endOrphan ends the job of a node for it, with whatever hook it was running.
func endOrphan(tx Tx, node *storev1.RunNode, report *suilv1.Report) error {
	if err := returnAll(tx, node); err != nil {
		return err
	}
	return failNodeJob(tx, node, report)
}

func orphanReport(node *storev1.RunNode) *suilv1.Report {
	return failedReport(node.GetNode(), &suilv1.Failure{
		Reason:  suilv1.FailureReason_FAILURE_REASON_INTERRUPTED,
		Message: "the server died while it was working on the node, so its state is unknown",
		Hint:    "a node undoes the changes that no new login has confirmed, even those shown as changed; a new plan shows what is left to do",
	})
}
