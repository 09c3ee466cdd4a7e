package rollout

import (
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// Tx is the part of a transaction that moving a run forward needs.
type Tx interface {
	store.RunTx
	store.ContentTx
	store.NodeTx
	store.ScheduleReader
	store.ExpiryTx
	store.Queue
	ledger.Tx
}

// advance takes the next step of a run that has changed, and of the runs that
// may have been waiting for it. Older runs go first, so runs get a node in the order they started.
func advance(tx Tx, changed string) error {
	active, err := tx.ActiveRuns()
	if err != nil {
		return err
	}
	for _, progress := range active {
		if progress.GetRunId() != changed && !progress.GetBlocked() {
			continue
		}
		if err := takeStep(tx, progress); err != nil {
			return err
		}
		if progress.GetOver() { // It may have given up nodes that an older run waits for.
			return advance(tx, changed)
		}
	}
	return nil
}

func takeStep(tx Tx, progress *storev1.Progress) error {
	id := progress.GetRunId()
	claims, err := tx.Claims()
	if err != nil {
		return err
	}
	step, err := pace.Decide(progress, pace.World{
		Now:    time.Now(),
		Claims: claims,
		Pending: func(lane int32, limit int) ([]*storev1.RunNode, error) {
			return tx.PendingNodes(id, lane, store.Page[int32]{Limit: limit})
		},
	})
	if err != nil {
		return err
	}

	var errs []error
	if step.NewWave {
		started := &suilv1.WaveStarted{Wave: progress.GetWave()}
		errs = append(errs, history.Publish(tx, id, &suilv1.Event{Kind: &suilv1.Event_WaveStarted{WaveStarted: started}}))
	}
	starting, err := skipPaused(tx, progress, step.Start)
	errs = append(errs, err, tx.PutProgress(progress), dispatch(tx, starting), queue(tx, step.Queued))
	if !step.WakeAt.IsZero() {
		errs = append(errs, tx.Enqueue(store.Job{Kind: store.JobAdvance, Run: id, NotBefore: step.WakeAt}))
	}
	if progress.GetOver() {
		errs = append(errs, release(tx, id, claims), finishRun(tx, progress, step.End))
	}
	if err := errors.Join(errs...); err != nil || len(starting) == len(step.Start) {
		return err
	}
	return takeStep(tx, progress) // The skipped nodes have left room.
}

// dispatch claims nodes, opens their rows and enqueues their jobs.
func dispatch(tx Tx, nodes []*storev1.RunNode) error {
	if len(nodes) == 0 {
		return nil
	}
	record, err := tx.Run(nodes[0].GetRunId())
	if err != nil {
		return err
	}
	info := record.GetInfo()
	for _, node := range nodes {
		claim := claimOf(node, info.GetMode() == suilv1.RunMode_RUN_MODE_APPLY)
		claim.Scheduled = record.GetHeldUnder() != ""
		err := errors.Join(
			startNode(tx, info, node),
			tx.PutClaim(claim),
			tx.Enqueue(store.Job{Kind: store.JobNode, Run: info.GetId(), Node: node.GetNode()}),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

func claimOf(node *storev1.RunNode, changing bool) *storev1.Claim {
	return &storev1.Claim{Node: node.GetNode(), Role: node.GetRole(), Labels: node.GetLabels(), RunId: node.GetRunId(), Changing: changing}
}

// startNode marks a node as running, and opens its row in the ledger.
func startNode(tx Tx, run *suilv1.Run, node *storev1.RunNode) (err error) {
	node.State, node.Message = suilv1.RunNodeState_RUN_NODE_STATE_RUNNING, ""
	node.RowId, err = ledger.Open(tx, run, node)
	return errors.Join(err, tx.PutRunNode(node))
}

// queue announces that nodes wait for another run, once for each wait.
func queue(tx Tx, waiting []pace.Queued) error {
	for _, w := range waiting {
		node, message := w.Node, "waiting for run "+w.Behind
		if node.GetMessage() == message {
			continue
		}
		node.Message = message
		err := errors.Join(tx.PutRunNode(node), history.Publish(tx, node.GetRunId(), nodeProgressed(node.GetNode(), suilv1.Phase_PHASE_QUEUED)))
		if err != nil {
			return err
		}
	}
	return nil
}

// finishNode records the end of a running node, and counts it in the progress,
// which the caller must put.
func finishNode(tx Tx, progress *storev1.Progress, node *storev1.RunNode, report *suilv1.Report) error {
	row, err := ledger.Finish(tx, node, report)
	if err != nil {
		return err
	}
	pace.Count(progress, row)
	node.State = suilv1.RunNodeState_RUN_NODE_STATE_FINISHED
	if node.Report, err = store.PutMessage(tx, report); err != nil {
		return err
	}
	finished := &suilv1.NodeFinished{
		Node:           &suilv1.RunNode{Node: node.GetNode(), Wave: node.GetWave(), State: node.GetState(), Row: row},
		OperationsSent: report.GetOperationsSent(),
		Unmanaged:      report.GetUnmanaged(),
		Warnings:       report.GetWarnings(),
	}
	return errors.Join(
		tx.PutRunNode(node),
		updateStanding(tx, row),
		history.Publish(tx, node.GetRunId(), &suilv1.Event{Node: node.GetNode(), Kind: &suilv1.Event_NodeFinished{NodeFinished: finished}}),
	)
}

// updateStanding notes where the run of a finished row has left its node.
func updateStanding(tx Tx, row *suilv1.ConvergenceRun) error {
	reason := row.GetFailure().GetReason()
	if row.GetNoop() || reason == suilv1.FailureReason_FAILURE_REASON_UNREACHABLE || reason == suilv1.FailureReason_FAILURE_REASON_COMPILE {
		return nil
	}
	// A Hold leaves the node's standing alone, and the next one tries again if it failed.
	record, err := tx.Run(row.GetExternalRef())
	if err != nil || record.GetHeldUnder() != "" {
		return err
	}
	if row.GetFailure() != nil || row.GetPartial() {
		last, err := store.Optional(tx.Standing(row.GetNode()))
		if err != nil {
			return err
		}
		return tx.PutStanding(row.GetNode(), &storev1.Standing{Revision: last.GetRevision(), LookedUp: last.GetLookedUp(), Unsettled: true})
	}
	return tx.PutStanding(row.GetNode(), &storev1.Standing{Revision: row.GetSiteRevision(), LookedUp: record.GetLookedUp()})
}

func failedReport(node string, failure *suilv1.Failure) *suilv1.Report {
	return &suilv1.Report{Node: node, Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED, Failure: failure}
}

// release gives up a run's claims.
func release(tx store.RunTx, run string, claims []*storev1.Claim) error {
	for _, claim := range claims {
		if claim.GetRunId() == run {
			if err := tx.DeleteClaim(claim.GetNode()); err != nil {
				return err
			}
		}
	}
	return nil
}

func finishRun(tx Tx, progress *storev1.Progress, state suilv1.RunState) error {
	id := progress.GetRunId()
	record, err := tx.Run(id)
	if err != nil {
		return err
	}
	record.Info.State, record.Info.FinishedAt = state, timestamppb.Now()
	finished := &suilv1.RunFinished{Run: history.Summarize(record, progress)}
	if progress.GetCounts().GetPending() > 0 {
		if finished.Untried, err = closeUntried(tx, id); err != nil {
			return err
		}
	}
	ended := &storev1.Expiring{Since: record.GetInfo().GetFinishedAt(), Subject: &storev1.Expiring_RunId{RunId: id}}
	if record.GetInfo().GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL {
		if err := tx.PutUncompared(ended); err != nil {
			return err
		}
	}
	return errors.Join(
		tx.PutRun(record),
		history.Publish(tx, id, &suilv1.Event{Kind: &suilv1.Event_RunFinished{RunFinished: finished}}),
		tx.Notify(stopTopic(id)),
		events.RunEnded(tx, finished.GetRun()),
		tx.PutExpiring(ended),
	)
}

// closeUntried returns the nodes that a run never started, which wait no longer.
func closeUntried(tx store.RunTx, run string) ([]string, error) {
	nodes, err := history.Nodes(tx, run)
	if err != nil {
		return nil, err
	}
	var untried []string
	for _, node := range nodes {
		if node.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_PENDING {
			continue
		}
		untried = append(untried, node.GetNode())
		if node.GetMessage() != "" {
			node.Message = ""
			if err := tx.PutRunNode(node); err != nil {
				return nil, err
			}
		}
	}
	return untried, nil
}
