package ledger

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// summarize adds the run to its machine's summary.
func (r *recorder) summarize(c *suilv1.RunChanges) error {
	row, s := r.row, r.summary
	if before(row.GetStartedAt(), s.GetFirstAt()) {
		s.FirstAt = row.GetStartedAt()
	}
	s.Forgotten = s.GetForgotten() && r.late
	s.LatestAt = later(s.GetLatestAt(), row.GetStartedAt())
	s.Scheduled = s.GetScheduled() || scheduled(row)

	// A plan that somebody asked for may be of any revision, so it does not count as a run.
	counts := scheduled(row) || !row.GetNoop()
	if counts && !failed(row) {
		s.SucceededAt = later(s.GetSucceededAt(), row.GetFinishedAt())
	}
	if counts && ledgerrow.Reached(row) {
		s.ReachedAt = later(s.GetReachedAt(), row.GetFinishedAt())
	}
	if r.late && before(row.GetStartedAt(), s.GetLastRun().GetStartedAt()) {
		return nil
	}

	drifted := r.driftedModules(c)
	r.setState(r.state(c, drifted))
	s.DriftedModules = drifted
	r.moveBaseline(c)
	if !counts {
		return nil
	}
	s.LastRun, s.Labels = row, r.node.GetLabels()
	if !ledgerrow.Reached(row) {
		return nil
	}
	return r.noteCoverage()
}

// setState also records since when a machine has been failing.
func (r *recorder) setState(state suilv1.MachineState) {
	s := r.summary
	if state != suilv1.MachineState_MACHINE_STATE_FAILED {
		s.FailingSince = nil
	} else if s.GetState() != state {
		s.FailingSince = r.row.GetFinishedAt()
	}
	s.State = state
}

// moveBaseline records what later runs are to call drift.
func (r *recorder) moveBaseline(c *suilv1.RunChanges) {
	row, s := r.row, r.summary
	switch revision, touched := baselineAfter(row); {
	case touched && row.GetPartial() && !failed(row) && r.sameIntent():
		s.Found = "" // It restored a part of the baseline.
	case touched:
		if s.Baseline, s.BaselineIntent, s.Found = revision, "", ""; revision != "" {
			s.BaselineIntent = r.report.GetIntentDigest()
		}
	case c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_FOUND && scheduled(row):
		s.Found = fingerprint(c)
	case s.GetState() == suilv1.MachineState_MACHINE_STATE_CONVERGED:
		s.Found = ""
	}
}

// trial reports whether the run is a plan that only tries out another desired state.
func (r *recorder) trial() bool {
	return r.row.GetNoop() && !scheduled(r.row) && r.row.GetConfigRevision() != r.summary.GetBaseline() && !r.sameIntent()
}

// driftedModules returns the modules that are known to have drift after the run.
func (r *recorder) driftedModules(c *suilv1.RunChanges) []string {
	if r.trial() || failed(r.row) {
		return r.summary.GetDriftedModules()
	}
	drifted := map[string]bool{}
	if r.row.GetPartial() {
		for _, module := range r.summary.GetDriftedModules() {
			drifted[module] = true
		}
		for _, result := range r.report.GetResources() {
			delete(drifted, result.GetModule())
		}
	}
	if c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_FOUND {
		for _, result := range r.report.GetResources() {
			if r.cause(result) == suilv1.ChangeCause_CHANGE_CAUSE_DIFFERENCE {
				drifted[result.GetModule()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(drifted))
}

// state returns where the run leaves its machine, given the modules that still have drift.
func (r *recorder) state(c *suilv1.RunChanges, drifted []string) suilv1.MachineState {
	row, was := r.row, r.summary.GetState()
	repaired := was == suilv1.MachineState_MACHINE_STATE_DRIFTED && len(r.summary.GetDriftedModules()) > 0 && len(drifted) == 0
	switch {
	case r.trial() && (failed(row) || was != suilv1.MachineState_MACHINE_STATE_UNSPECIFIED):
		return was
	case failed(row) && (scheduled(row) || !row.GetNoop()), row.GetFailure().GetReason() == suilv1.FailureReason_FAILURE_REASON_CHECK:
		return suilv1.MachineState_MACHINE_STATE_FAILED
	case c.GetDrift() == suilv1.DriftKind_DRIFT_KIND_FOUND:
		return suilv1.MachineState_MACHINE_STATE_DRIFTED
	case failed(row), row.GetPartial() && !repaired:
		return was
	case row.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_NOOP:
		return suilv1.MachineState_MACHINE_STATE_CONVERGED
	case was == suilv1.MachineState_MACHINE_STATE_FAILED && r.summary.GetBaseline() == "":
		return was // What the failed apply left undone is still undone.
	}
	return suilv1.MachineState_MACHINE_STATE_PENDING
}

// noteCoverage records which resources and modules the run covered. In the usual
// case, the same revision again, it reads and writes no more than the summary.
func (r *recorder) noteCoverage() error {
	row, s := r.row, r.summary
	modules := s.GetInventoryModules()
	if row.GetTool() != suilv1.Tool_TOOL_SUIL || row.GetConfigRevision() != s.GetInventoryRevision() {
		modules = r.catalog.GetModules()
		if err := r.takeInventory(modules); err != nil {
			return err
		}
	}
	if s.ModuleReachedAt == nil {
		s.ModuleReachedAt = map[string]*timestamppb.Timestamp{}
	}
	for _, module := range modules {
		s.ModuleReachedAt[module] = row.GetFinishedAt()
	}
	return nil
}

// takeInventory records what the tool manages, if the run reported all of it.
func (r *recorder) takeInventory(modules []string) (err error) {
	results := r.report.GetResources()
	if r.row.GetNoop() || r.row.GetPartial() || r.row.ResourcesTotal == nil || len(results) < int(r.row.GetResourcesTotal()) {
		return nil
	}
	paths := r.paths()
	inventory := &storev1.Inventory{}
	for _, result := range results {
		inventory.Resources = append(inventory.Resources, &storev1.Managed{Id: result.GetId(), Path: paths[kind.IDOf(result.GetId())]})
	}
	r.summary.InventoryRevision, r.summary.InventoryModules = r.row.GetConfigRevision(), modules
	r.summary.Inventory, err = r.tx.PutInventory(inventory)
	return err
}

// paths returns the file that each resource edits, where its name does not tell.
func (r *recorder) paths() map[kind.ID]string {
	paths := map[kind.ID]string{}
	for _, resource := range r.catalog.GetResources() {
		for _, attribute := range resource.GetAttributes() {
			if path := attribute.GetValue().GetStringValue(); attribute.GetKey() == "path" && path != resource.GetId().GetName() {
				paths[kind.IDOf(resource.GetId())] = path
			}
		}
	}
	return paths
}
