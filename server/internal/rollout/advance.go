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
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// Tx is the part of a transaction that moving a run forward needs.
type Tx interface {
	store.RunTx
	store.ContentTx
	store.MachineTx
	store.AuditTx
	store.ExpiryTx
	store.PolicyTx
	store.TokenReader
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
		if err := takeStep(tx, progress, maxSkips); err != nil {
			return err
		}
		if progress.GetOver() { // It may have given up nodes that an older run waits for.
			return advance(tx, changed)
		}
	}
	return nil
}

// maxSkips is about how many nodes one transaction may skip. A job goes on with the rest.
const maxSkips = 64

func takeStep(tx Tx, progress *storev1.Progress, skipsLeft int) error {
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
		Node: func(name string) (*storev1.RunNode, error) { return store.Optional(tx.RunNode(id, name)) },
	})
	if err != nil {
		return err
	}

	var errs []error
	if step.NewWave {
		started := &suilv1.WaveStarted{Wave: progress.GetWave()}
		errs = append(errs, history.Publish(tx, id, &suilv1.Event{Kind: &suilv1.Event_WaveStarted{WaveStarted: started}}))
	}
	skipped, err := dispatch(tx, progress, step.Start)
	errs = append(errs, err, tx.PutProgress(progress), queue(tx, step.Queued), wakeBorrowers(tx, claims))
	if !step.WakeAt.IsZero() {
		errs = append(errs, tx.Enqueue(store.Job{Kind: store.JobAdvance, Run: id, NotBefore: step.WakeAt}))
	}
	if progress.GetOver() {
		errs = append(errs, release(tx, id, claims), finishRun(tx, progress, step.End))
	}
	if err := errors.Join(errs...); err != nil || skipped == 0 {
		return err
	}
	if skipped >= skipsLeft {
		return tx.Enqueue(store.Job{Kind: store.JobAdvance, Run: id})
	}
	return takeStep(tx, progress, skipsLeft-skipped) // The skipped nodes have left room.
}

// dispatch claims nodes, opens their rows and enqueues their jobs. It returns how many it
// skipped instead.
func dispatch(tx Tx, progress *storev1.Progress, nodes []*storev1.RunNode) (skipped int, _ error) {
	if len(nodes) == 0 {
		return 0, nil
	}
	record, err := tx.BriefRun(progress.GetRunId())
	if err != nil {
		return 0, err
	}
	for _, node := range nodes {
		node.Message = "" // It waits no longer.
		starts, err := takeTurn(tx, record, progress, node)
		if starts && err == nil {
			claim := claimOf(node, progress.GetApply())
			claim.Scheduled = record.GetScheduledUnder() != ""
			err = errors.Join(
				startNode(tx, record, node),
				tx.PutClaim(claim),
				tx.Enqueue(store.Job{Kind: store.JobNode, Run: node.GetRunId(), Node: node.GetNode()}),
			)
		}
		if err != nil {
			return 0, err
		}
		if !starts {
			skipped++
		}
	}
	return skipped, nil
}

func claimOf(node *storev1.RunNode, changing bool) *storev1.Claim {
	return &storev1.Claim{
		Node: node.GetNode(), Role: node.GetRole(), Groups: node.GetGroups(), Labels: node.GetLabels(),
		RunId: node.GetRunId(), Changing: changing,
	}
}

// startNode marks a node as running, and opens its row in the ledger.
func startNode(tx Tx, run *storev1.Run, node *storev1.RunNode) (err error) {
	node.State = suilv1.RunNodeState_RUN_NODE_STATE_RUNNING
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

// release gives up a run's claims, and what its hooks have borrowed.
func release(tx store.ClaimTx, run string, claims []*storev1.Claim) (err error) {
	for _, claim := range claims {
		switch {
		case claim.GetRunId() == run && claim.GetHookOf().GetRunId() == run:
			claim = &storev1.Claim{Node: claim.GetNode()}
		case claim.GetRunId() == run:
			claim = &storev1.Claim{Node: claim.GetNode(), HookOf: claim.GetHookOf()}
		case claim.GetHookOf().GetRunId() == run:
			claim.HookOf = nil
		default:
			continue
		}
		err = errors.Join(err, putOrDelete(tx, claim))
	}
	return err
}

func finishRun(tx Tx, progress *storev1.Progress, state suilv1.RunState) error {
	id := progress.GetRunId()
	record, err := tx.Run(id)
	if err != nil {
		return err
	}
	record.Info.State, record.Info.FinishedAt = state, timestamppb.Now()
	if err := announceWaiting(tx, record); err != nil {
		return err
	}
	if checkFinishedPlan(record.GetInfo()) != nil {
		record.Info.Approval = nil // No approval could get it applied.
	}
	finished := &suilv1.RunFinished{Run: history.Summarize(record, progress)}
	if progress.GetCounts().GetPending() > 0 {
		if finished.Untried, err = closeUntried(tx, id); err != nil {
			return err
		}
	}
	ended := &storev1.Expiring{Since: record.GetInfo().GetFinishedAt(), Subject: &storev1.Expiring_RunId{RunId: id}}
	if record.GetInfo().GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL {
		if err := retention.Fold(tx, id); err != nil {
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
