package retention

import (
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// expireRun removes a batch of a run's detail, and takes the run off the queue
// with the last. It returns how many records it dealt with.
func expireRun(tx sweepTx, p *storev1.Expiring) (int, error) {
	id := p.GetRunId()
	run, err := tx.Run(id)
	if err != nil {
		return 0, err
	}
	if !run.GetInfo().GetExpired() {
		// From here on nobody can watch the run, be the first to approve it, or retry its call.
		run.Info.Expired = true
		if err := tx.PutRun(run); err != nil {
			return 0, err
		}
		if key := run.GetRequestKey(); key != "" {
			if err := tx.DeleteRequest(key); err != nil {
				return 0, err
			}
		}
	}
	events, err := tx.DeleteEvents(id, batch)
	if err != nil || events == batch {
		return events, err
	}
	if run.GetApproved() {
		return events + 1, tx.DeleteExpiring(p)
	}

	nodes, err := tx.RunNodes(id, store.Page[int32]{After: p.GetPosition(), Limit: batch})
	if err != nil {
		return 0, err
	}
	for _, node := range nodes {
		kept, err := expireNode(tx, node)
		if err != nil {
			return 0, err
		}
		p.Position, p.Kept = node.GetPosition(), p.GetKept() || kept
	}
	work := events + len(nodes) + 1
	switch {
	case len(nodes) == batch:
		return work, tx.PutExpiring(p)
	case run.GetInfo().GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL && !p.GetKept():
		// These are nearly all runs, and their rows say all that is left to say.
		return work, errors.Join(tx.DeleteRun(id), tx.DeleteExpiring(p))
	default:
		return work, tx.DeleteExpiring(p)
	}
}

// expireNode removes a node's report and catalogue, unless the run changed the node.
func expireNode(tx sweepTx, node *storev1.RunNode) (kept bool, err error) {
	if node.GetRowId() == "" {
		return false, nil
	}
	row, err := tx.Row(node.GetRowId())
	if err != nil || changedMachine(row) {
		return true, err
	}
	var errs []error
	for _, sum := range []string{node.GetReport(), node.GetCatalog(), node.GetConfig()} {
		if sum != "" {
			errs = append(errs, tx.ReleaseContent(sum))
		}
	}
	node.Report, node.Catalog, node.Config = "", "", ""
	return false, errors.Join(append(errs, tx.PutRunNode(node))...)
}

// changedMachine reports whether a row's run changed something, even if it then failed.
func changedMachine(row *suilv1.ConvergenceRun) bool {
	reason := row.GetFailure().GetReason()
	return !row.GetNoop() && (row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED || row.GetResourcesChanged() > 0 ||
		reason == suilv1.FailureReason_FAILURE_REASON_VERIFY || reason == suilv1.FailureReason_FAILURE_REASON_REVERTED ||
		reason == suilv1.FailureReason_FAILURE_REASON_INTERRUPTED)
}
