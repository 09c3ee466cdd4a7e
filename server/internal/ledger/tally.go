// Package ledger records finished rows of the ledger, Suil's own and imported ones.
//
// In the row's transaction it tells drift from intended change, and brings up to
// date what the ledger's questions read: a summary for each machine and tool, the
// runs that changed something, and usage. So no question has to scan the rows.
package ledger

import (
	"errors"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
)

// Finish stores a row that has just finished, and all that follows from it.
func Finish(tx store.Tx, row *suilv1.ConvergenceRun, report *suilv1.Report) error {
	if err := tx.PutRow(row); err != nil {
		return err
	}
	summary, err := store.Optional(tx.Summary(row.GetNode(), row.GetTool()))
	if err != nil {
		return err
	}
	if summary == nil {
		summary = &storev1.Summary{Node: row.GetNode(), Tool: row.GetTool(), FirstAt: row.GetStartedAt()}
	}
	r := &run{tx: tx, row: row, report: report, summary: summary}
	r.late = row.GetTool() != suilv1.Tool_TOOL_SUIL && before(row.GetStartedAt(), summary.GetLatestAt())

	changes, err := r.changes()
	if err != nil {
		return err
	}
	if r.worthKeeping(changes) {
		if err := tx.PutChanges(changes); err != nil {
			return err
		}
	}
	return errors.Join(r.summarize(changes), tx.PutSummary(summary), noteUsage(tx, row), announce(tx, changes))
}

// announce passes a row on to the outbox, with the drift that it corrected.
func announce(tx store.Tx, c *suilv1.RunChanges) error {
	var repaired []*suilv1.ResourceId
	for _, change := range Drifted(c) {
		repaired = append(repaired, change.GetId())
	}
	corrected := c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_CORRECTED || c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_CORRECTED_ON_DEMAND
	return events.RowFinished(tx, c.GetRun(), repaired, corrected)
}

// run is one finished row while it is recorded.
type run struct {
	tx      store.Tx
	row     *suilv1.ConvergenceRun
	report  *suilv1.Report
	summary *storev1.Summary
	// late says that a later run was imported first.
	late bool

	catalog *suilv1.Catalog // see loadCatalog
}

func before(a, b *timestamppb.Timestamp) bool { return b != nil && a.AsTime().Before(b.AsTime()) }

func later(a, b *timestamppb.Timestamp) *timestamppb.Timestamp {
	if a == nil || before(a, b) {
		return b
	}
	return a
}

func scheduled(row *suilv1.ConvergenceRun) bool {
	return row.GetTrigger() == suilv1.Trigger_TRIGGER_INTERVAL
}

func failed(row *suilv1.ConvergenceRun) bool {
	return row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED
}

// reached reports whether a run got as far as looking at its machine.
func reached(row *suilv1.ConvergenceRun) bool {
	reason := row.GetFailure().GetReason()
	return reason != suilv1.FailureReason_FAILURE_REASON_UNREACHABLE && reason != suilv1.FailureReason_FAILURE_REASON_COMPILE
}
