// Package events records the fleet's events. Each is written in the transaction
// of its cause, so that neither exists without the other, and numbered, so that
// a reader need only remember its position. Package webhook is one such reader.
package events

import (
	"cmp"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// The types of event.
const (
	Failed         = "convergence_run.failed"
	DriftCorrected = "convergence_run.drift_corrected"
	Stale          = "node.stale"
	Unenforced     = "node.not_enforced"
	Recovered      = "node.recovered"
	Halted         = "rollout.halted"
	Finished       = "rollout.finished"
	Waiting        = "plan.waiting"
	Overridden     = "policy.overridden"
)

// Types returns every type of event.
func Types() []string {
	return []string{Failed, DriftCorrected, Stale, Unenforced, Recovered, Halted, Finished, Waiting, Overridden}
}

// Topic is notified when there are new events.
const Topic = "fleet events"

// Tx is the part of a transaction that raising an event needs.
type Tx interface {
	store.Scope
	store.FleetEventTx
	store.Notifier
	store.SummaryReader
	store.RevisionReader
}

// An event stays small, since one that a receiver refuses holds up the rest.
const (
	maxResources   = 100
	maxNodes       = 100
	maxMixedLabels = 200
	maxText        = 1000
)

// Row is a finished row of the ledger, with what it meant for its machine.
type Row struct {
	Row *suilv1.ConvergenceRun
	// Labels are the node's in the row's run. Without any, those of its last run are used.
	Labels map[string]string
	// Corrected says that it corrected drift, and Repaired in which resources, if the tool names them.
	Corrected     bool
	Repaired      []*suilv1.ResourceId
	Before, After Standing
}

// Standing is where one tool's runs have left a machine.
type Standing struct {
	Failed      bool
	SucceededAt *timestamppb.Timestamp
}

// RowFinished counts a finished row, and announces it if it failed, corrected drift
// or ended its machine's trouble. It must be called once for each row.
func RowFinished(tx Tx, finished Row) error {
	row := finished.Row
	counters, err := tx.Counters()
	if err != nil {
		return err
	}
	counters.Rows = countOne(counters.GetRows(), RowKind(row.GetTool(), row.GetStatus()))
	if err := tx.PutCounters(counters); err != nil {
		return err
	}
	raise := func(event *suilv1.FleetEvent) error {
		event.Labels = finished.Labels
		return add(tx, event)
	}
	if row.GetStatus() == suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED {
		// What a draft gets wrong is no news of the machine. A check that the machine's own catalogue fails is.
		newlyFailed := finished.After.Failed && !finished.Before.Failed
		if draft, err := PlansDraft(tx, row); err != nil || draft && !newlyFailed {
			return err
		}
		return raise(failed(row))
	}
	if finished.Corrected {
		if err := raise(driftCorrected(row, finished.Repaired)); err != nil {
			return err
		}
	}
	wasSilent, err := endSilence(tx, finished)
	switch {
	case err != nil:
		return err
	case finished.Before.Failed && !finished.After.Failed:
		return raise(&suilv1.FleetEvent{Type: Recovered, Node: row.GetNode(), Message: "a run succeeded after a failure", Row: row})
	case wasSilent:
		return raise(&suilv1.FleetEvent{Type: Recovered, Node: row.GetNode(), Message: "a run succeeded after a silence", Row: row})
	}
	return nil
}

// PlansDraft reports whether a row is of a plan that somebody asked for, of a revision other than the
// server's current one. Such a revision may say anything of a node, even a wrong address.
func PlansDraft(r store.RevisionReader, row *suilv1.ConvergenceRun) (bool, error) {
	if row.GetTool() != suilv1.Tool_TOOL_SUIL || !row.GetNoop() || isRoutine(row.GetTrigger()) {
		return false, nil
	}
	current, err := store.Optional(r.MarkedRevision(store.MarkCurrent))
	return current != "" && current != row.GetSiteRevision(), err
}

// RowKind returns the key that such rows are counted under in the counters.
func RowKind(tool suilv1.Tool, status suilv1.ConvergenceStatus) string {
	return tool.String() + " " + status.String()
}

func failed(row *suilv1.ConvergenceRun) *suilv1.FleetEvent {
	row = proto.CloneOf(row)
	if failure := row.GetFailure(); failure != nil {
		failure.Message, failure.Hint = clip(failure.GetMessage()), clip(failure.GetHint())
	}
	message := cmp.Or(row.GetFailure().GetMessage(), "the run failed")
	return &suilv1.FleetEvent{Type: Failed, Node: row.GetNode(), Message: message, Row: row}
}

func driftCorrected(row *suilv1.ConvergenceRun, repaired []*suilv1.ResourceId) *suilv1.FleetEvent {
	event := &suilv1.FleetEvent{Type: DriftCorrected, Node: row.GetNode(), Message: "repaired drift", Row: row}
	for _, id := range repaired[:min(len(repaired), maxResources)] {
		event.Resources = append(event.Resources, &suilv1.ResourceId{Kind: clip(id.GetKind()), Name: clip(id.GetName())})
	}
	if len(repaired) > 0 {
		event.Message = "repaired " + phrase.Some([]string{phrase.Resource(repaired[0])}, len(repaired))
	}
	return event
}

// NotEnforced announces that the schedule does not repair a node that it should.
func NotEnforced(tx Tx, node string, enforcement suilv1.Enforcement, why string) error {
	return add(tx, &suilv1.FleetEvent{Type: Unenforced, Node: node, Message: "drift is not repaired: " + why, Enforcement: enforcement})
}

func add(tx Tx, event *suilv1.FleetEvent) error {
	counters, err := tx.Counters()
	if err != nil {
		return err
	}
	if event.GetNode() != "" && event.Labels == nil {
		summary, err := store.Optional(tx.Summary(event.GetNode(), suilv1.Tool_TOOL_SUIL))
		if err != nil {
			return err
		}
		event.Labels = summary.GetLabels()
	}
	counters.LastEvent++
	counters.Events = countOne(counters.GetEvents(), event.GetType())

	line, _, _ := strings.Cut(event.GetMessage(), "\n")
	event.Id, event.Sequence, event.Time = ledgerrow.NewID(), counters.GetLastEvent(), timestamppb.Now()
	event.AccountId, event.Message = tx.Account().String(), clip(line)
	return errors.Join(tx.PutFleetEvent(event), tx.PutCounters(counters), tx.Notify(Topic))
}

func countOne(counts map[string]int64, key string) map[string]int64 {
	if counts == nil {
		counts = map[string]int64{}
	}
	counts[key]++
	return counts
}

func clip(text string) string { return phrase.Clip(text, maxText) }
