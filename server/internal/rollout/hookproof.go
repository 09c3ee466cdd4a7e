package rollout

import (
	"cmp"
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/ledger/machine"
	"suil.dev/suil/server/internal/store"
)

// A proof is what a run's success would show about a drained node. A run answers only for its own work:
// a task says nothing about the site or another task, and a repair nothing about what a task broke.
// An apply that somebody decided on afterwards answers for all.
type proof struct {
	// leaves is the work that would still be unfinished.
	leaves machine.Unfinished
	// partial says that the run lacks a module of one that drained the node.
	partial bool
}

func proofOf(r store.RunReader, run *storev1.Run, debts []*storev1.OwedHook) (p proof, err error) {
	p.leaves = machine.UnfinishedIn(debts)
	if p.partial, err = leavesOut(r, run, debts); p.partial || err != nil {
		return p, err
	}
	if work := workOf(run); work != machine.SiteWork || !decidedAfter(run, debts) {
		return proof{leaves: p.leaves.Without(work)}, nil
	}
	return proof{}, nil
}

// decidedAfter reports whether a person chose a run's work when the node was drained already. Ids sort by time.
func decidedAfter(run *storev1.Run, debts []*storev1.OwedHook) bool {
	plan := run.GetInfo().GetPlanId()
	return run.GetScheduledUnder() == "" && !run.GetAutomatic() && run.GetInfo().GetResumedFrom() == "" &&
		(plan == "" || len(debts) == 0 || plan > debts[0].GetRunId())
}

func workOf(run *storev1.Run) string {
	return cmp.Or(run.GetTask().GetCall().GetName(), machine.SiteWork)
}

// leavesOut reports whether a run is of only some modules, and lacks any that a run with one of the debts had.
func leavesOut(r store.RunReader, run *storev1.Run, debts []*storev1.OwedHook) (bool, error) {
	modules := run.GetInfo().GetModules()
	if len(modules) == 0 {
		return false, nil
	}
	for _, o := range debts {
		cause, err := store.Optional(r.BriefRun(o.GetRunId()))
		had := cause.GetInfo().GetModules()
		if err != nil || len(had) == 0 || slices.ContainsFunc(had, func(module string) bool { return !slices.Contains(modules, module) }) {
			return true, err
		}
	}
	return false, nil
}

// suffices reports whether the run's success returns the node to service.
func (p proof) suffices() bool { return len(p.leaves) == 0 && !p.partial }

// awaited says what would return a node with this unfinished work to service.
func (p proof) awaited(work machine.Unfinished) string {
	switch tasks := work.Without(machine.SiteWork); {
	case len(tasks) > 0:
		return "all that failed there has succeeded (" + strings.Join(work, ", ") + "), or somebody checks it and starts a new apply"
	case p.partial:
		return "a run succeeds there with every module of the one that drained it"
	case len(work) > 0:
		return "an apply succeeds there"
	}
	return "its next successful run"
}
