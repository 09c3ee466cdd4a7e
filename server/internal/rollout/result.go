package rollout

import (
	"errors"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/history"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/store"
)

// result is how a node ended, ready to be stored. All nodes' writes take turns, so a
// job encodes, hashes and compresses its result before its transaction.
type result struct {
	report *suilv1.Report
	// catalog is the one that the node's job saved, or nil.
	catalog     *suilv1.Catalog
	stored      store.Content
	fingerprint string
}

func newResult(report *suilv1.Report, catalog *suilv1.Catalog) (r result, err error) {
	r = result{report: report, catalog: catalog}
	if r.stored, err = store.Encode(report); err == nil {
		r.fingerprint, err = retention.Fingerprint(report)
	}
	return r, err
}

// record records the end of a running node, and counts it in the progress, which the caller must put.
func (r result) record(tx Tx, progress *storev1.Progress, node *storev1.RunNode) error {
	row, err := ledger.Finish(tx, node, r.report, r.catalog)
	if err != nil {
		return err
	}
	pace.Count(progress, row)
	node.State, node.Report, node.Fingerprint = suilv1.RunNodeState_RUN_NODE_STATE_FINISHED, r.stored.Sum, r.fingerprint
	finished := &suilv1.NodeFinished{
		Node:           history.Part(node, row),
		OperationsSent: r.report.GetOperationsSent(),
		Unmanaged:      r.report.GetUnmanaged(),
		Leftovers:      r.report.GetLeftovers(),
		Warnings:       r.report.GetWarnings(),
	}
	return errors.Join(
		r.stored.Put(tx),
		tx.PutRunNode(node),
		recordEnd(tx, row, r.report),
		history.Publish(tx, node.GetRunId(), &suilv1.Event{Node: node.GetNode(), Kind: &suilv1.Event_NodeFinished{NodeFinished: finished}}),
	)
}

// finishNode is [result.record] for a node that has no job to make its result.
func finishNode(tx Tx, progress *storev1.Progress, node *storev1.RunNode, report *suilv1.Report) error {
	r, err := storedResult(tx, node, report)
	if err != nil {
		return err
	}
	return r.record(tx, progress, node)
}

// storedResult returns the result of a node that has no job, with the catalogue that the store has for it.
func storedResult(r store.ContentReader, node *storev1.RunNode, report *suilv1.Report) (result, error) {
	saved, err := history.Catalog(r, node)
	if err != nil {
		return result{}, err
	}
	report.CatalogDigest = saved.GetCatalog().GetDigest()
	return newResult(report, saved.GetCatalog())
}

// endNodeJob records the end of a node's job, releases its claim, and lets its run go on.
// Its cost depends on how many nodes are running, and not on how many the run has.
func endNodeJob(tx Tx, node *storev1.RunNode, r result) error {
	id := node.GetRunId()
	progress, err := tx.Progress(id)
	if err != nil {
		return err
	}
	if err := errors.Join(r.record(tx, progress, node), tx.DeleteClaim(node.GetNode())); err != nil {
		return err
	}
	if pace.LeavesUntried(progress) { // Ending such a run reads all its nodes, so that is a job of its own.
		progress.Blocked = false
		return errors.Join(tx.PutProgress(progress), tx.Enqueue(store.Job{Kind: store.JobAdvance, Run: id}), advance(tx, ""))
	}
	return errors.Join(tx.PutProgress(progress), advance(tx, id))
}

// failNodeJob is endNodeJob for a job that could not say how it went.
func failNodeJob(tx Tx, node *storev1.RunNode, report *suilv1.Report) error {
	r, err := storedResult(tx, node, report)
	if err != nil {
		return err
	}
	return endNodeJob(tx, node, r)
}

func failedReport(node string, failure *suilv1.Failure) *suilv1.Report {
	return &suilv1.Report{Node: node, Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED, Failure: failure}
}
