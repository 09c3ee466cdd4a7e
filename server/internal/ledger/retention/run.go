package retention

import (
	"errors"
	"math"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// expireRun removes a batch of a run's detail, and takes the run off the queue
// with the last. It returns how many records it dealt with.
func expireRun(tx Tx, p *storev1.Expiring) (int, error) {
	id := p.GetRunId()
	run, err := tx.Run(id)
	if err != nil {
		return 0, err
	}
	if !run.GetInfo().GetExpired() {
		if err := markExpired(tx, run); err != nil {
			return 0, err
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

// markExpired keeps anybody from watching a run, being the first to approve it, or retrying its call.
func markExpired(tx store.RunTx, run *storev1.Run) error {
	hasKey := run.GetRequestKey() != "" && !run.GetInfo().GetExpired() // Afterwards the key may mean another run.
	run.Info.Expired = true
	if err := tx.PutRun(run); err != nil || !hasKey {
		return err
	}
	return tx.DeleteRequest(run.GetRequestKey())
}

// expireNode removes a node's report and catalogue, unless the run changed the node.
func expireNode(tx Tx, node *storev1.RunNode) (kept bool, err error) {
	if node.GetRowId() == "" {
		return false, nil
	}
	row, err := tx.Row(node.GetRowId())
	if err != nil || ledgerrow.MayHaveChanged(row) {
		return true, err
	}
	return false, errors.Join(releaseDetail(tx, node), tx.PutRunNode(node))
}

// releaseDetail gives up a node's report, catalogue and config. The caller must put the node, or delete its run.
func releaseDetail(tx store.ContentTx, node *storev1.RunNode) (err error) {
	for _, sum := range []string{node.GetReport(), node.GetCatalog(), node.GetConfig()} {
		if sum != "" {
			err = errors.Join(err, tx.ReleaseContent(sum))
		}
	}
	node.Report, node.Catalog, node.Config, node.Fingerprint = "", "", "", ""
	return err
}

// deleteRun removes a run whose nodes have given up their detail.
func deleteRun(tx Tx, run *suilv1.Run) error {
	_, err := tx.DeleteEvents(run.GetId(), math.MaxInt)
	queued := &storev1.Expiring{Since: run.GetFinishedAt(), Subject: &storev1.Expiring_RunId{RunId: run.GetId()}}
	return errors.Join(err, tx.DeleteRun(run.GetId()), tx.DeleteExpiring(queued))
}
