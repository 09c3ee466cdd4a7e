package events

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/server/internal/store"
)

// RunTx is the part of a transaction that an event about a whole run needs.
type RunTx interface {
	Tx
	store.RunReader
}

// RunEnded announces a run that has just ended, if it was halted or was a rollout.
func RunEnded(tx RunTx, run *suilv1.Run) error {
	switch {
	case run.GetState() == suilv1.RunState_RUN_STATE_HALTED:
		return addWithNodes(tx, aboutRun(Halted, run, run.GetMessage()))
	case isRollout(run):
		return addWithNodes(tx, aboutRun(Finished, run, outcome(run)))
	}
	return nil
}

// PlanWaits announces a plan that cannot be applied until it is approved.
func PlanWaits(tx RunTx, plan *suilv1.Run, why string) error {
	return addWithNodes(tx, aboutRun(Waiting, plan, fmt.Sprintf("a plan by %s waits: %s", plan.GetTriggeredBy(), why)))
}

// PolicyOverridden announces a run that goes ahead whatever the policy says.
func PolicyOverridden(tx RunTx, run *suilv1.Run, reason string) error {
	event := aboutRun(Overridden, run, fmt.Sprintf("%s overrode the policy: %s", run.GetTriggeredBy(), reason))
	event.Reason = clip(reason)
	return addWithNodes(tx, event)
}

// isRollout reports whether a run applies the site, other than as a routine.
func isRollout(run *suilv1.Run) bool {
	return run.GetMode() == suilv1.RunMode_RUN_MODE_APPLY && run.GetAction() == nil && !isRoutine(run.GetTrigger())
}

func isRoutine(t suilv1.Trigger) bool {
	return t == suilv1.Trigger_TRIGGER_INTERVAL || t == suilv1.Trigger_TRIGGER_BOOT
}

// outcome returns a line such as "rollout failed: 3 changed, 1 unreachable".
func outcome(run *suilv1.Run) string {
	var parts []string
	count := func(n int32, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	counts := run.GetCounts()
	count(counts.GetChanged(), "changed")
	count(counts.GetUnchanged(), "unchanged")
	count(counts.GetFailed(), "failed")
	count(counts.GetUnreachable(), "unreachable")
	count(counts.GetSkipped(), "skipped")
	count(counts.GetPending(), "never tried")
	if parts == nil {
		parts = []string{"no nodes"}
	}
	return fmt.Sprintf("rollout %s: %s", enumword.Of(run.GetState()), strings.Join(parts, ", "))
}

func aboutRun(eventType string, run *suilv1.Run, message string) *suilv1.FleetEvent {
	run = proto.CloneOf(run)
	run.Targets, run.Problems = nil, nil
	return &suilv1.FleetEvent{Type: eventType, Message: message, Run: run}
}
