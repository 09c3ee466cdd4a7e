// Package ledger gives meaning to the ledger, which has one row for each run of any
// tool on each machine.
//
// [Open] starts the row of a node in a run, and [Finish] completes it. In the same
// transaction Finish tells drift from intended change, and updates a summary for each
// machine, an index of the runs that changed something, counts for each hour, and usage.
// [Machines], [Drift], [History] and [Usage] answer from those, so no question has to scan the rows.
package ledger

import (
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Tx is the part of a transaction that recording a row needs.
type Tx interface {
	store.RowTx
	store.SummaryTx
	store.UsageTx
	events.Tx
}

// Open adds the row of a node that starts in a run, and returns its id.
func Open(tx Tx, record *storev1.Run, node *storev1.RunNode) (id string, _ error) {
	run, action := record.GetInfo(), actionOf(record)
	row := &suilv1.ConvergenceRun{
		Id:             ledgerrow.NewID(),
		AccountId:      tx.Account().String(),
		ResourceId:     ledgerrow.MachineID(tx.Account(), node.GetNode()),
		Node:           node.GetNode(),
		Tool:           suilv1.Tool_TOOL_SUIL,
		Trigger:        run.GetTrigger(),
		TriggeredBy:    run.GetTriggeredBy(),
		ConfigRevision: run.GetRevision(),
		Noop:           run.GetMode() == suilv1.RunMode_RUN_MODE_PLAN,
		StartedAt:      timestamppb.Now(),
		ReportRef:      run.GetId() + "/" + node.GetNode(),
		ExternalRef:    run.GetId(),
		SiteRevision:   run.GetRevision(),
		SiteCommit:     run.GetCommit(),
		PlanId:         run.GetPlanId(),
		Partial:        len(run.GetModules()) > 0 || action != "",
		Action:         action,
	}
	if node.GetLocal() && row.GetTrigger() == suilv1.Trigger_TRIGGER_PUSH {
		row.Trigger = suilv1.Trigger_TRIGGER_MANUAL
	}
	return row.GetId(), tx.PutRow(row)
}

func actionOf(record *storev1.Run) string {
	switch {
	case record.GetCommand() != nil:
		return "exec"
	case record.GetFetch() != nil:
		return "fetch"
	}
	return record.GetTask().GetCall().GetName()
}

// Finish completes the row of a node from its report, and returns the row.
func Finish(tx Tx, node *storev1.RunNode, report *suilv1.Report, catalog *suilv1.Catalog) (*suilv1.ConvergenceRun, error) {
	row, err := tx.Row(node.GetRowId())
	if err != nil {
		return nil, err
	}
	ledgerrow.Finish(row, report, time.Now())
	r := &recorder{tx: tx, row: row, report: report, catalog: catalog, node: node}
	return row, r.record()
}

// Record stores a finished row, and all that follows from it. Catalog is the one
// that the run saved, or nil.
func Record(tx Tx, row *suilv1.ConvergenceRun, report *suilv1.Report, catalog *suilv1.Catalog) error {
	r := &recorder{tx: tx, row: row, report: report, catalog: catalog}
	return r.record()
}

func (r *recorder) record() error {
	tx, row := r.tx, r.row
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
	r.summary = summary
	r.late = row.GetTool() != suilv1.Tool_TOOL_SUIL && before(row.GetStartedAt(), summary.GetLatestAt())

	changes, err := r.changes()
	if err != nil {
		return err
	}
	indexed := r.shouldIndex(changes)
	if indexed {
		if err := tx.PutChanges(changes); err != nil {
			return err
		}
	}
	was := standingOf(summary)
	if row.GetAction() == "" { // The summary is of how the machine stands to its desired state.
		err = r.summarize(changes)
	}
	return errors.Join(err, tx.PutSummary(summary), noteUsage(tx, row), r.noteActivity(changes, indexed), r.announce(changes, was))
}

// announce raises the fleet events of the row, given how its machine stood before.
func (r *recorder) announce(c *suilv1.RunChanges, was events.Standing) error {
	finished := events.Row{
		Row: r.row, Labels: r.node.GetLabels(),
		Corrected: c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_CORRECTED || c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_CORRECTED_ON_DEMAND,
		Before:    was, After: standingOf(r.summary),
	}
	for _, change := range Drifted(c) {
		finished.Repaired = append(finished.Repaired, change.GetId())
	}
	return events.RowFinished(r.tx, finished)
}

func standingOf(s *storev1.Summary) events.Standing {
	return events.Standing{Failed: s.GetState() == suilv1.MachineState_MACHINE_STATE_FAILED, SucceededAt: s.GetSucceededAt()}
}

// recorder records one finished row.
type recorder struct {
	tx      Tx
	row     *suilv1.ConvergenceRun
	report  *suilv1.Report
	catalog *suilv1.Catalog
	summary *storev1.Summary
	node    *storev1.RunNode // nil for a row that is not of a run here
	// late says that a later run was imported first.
	late bool
}

func before(a, b *timestamppb.Timestamp) bool { return b != nil && a.AsTime().Before(b.AsTime()) }

func later(a, b *timestamppb.Timestamp) *timestamppb.Timestamp {
	if a == nil || b != nil && before(a, b) {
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
