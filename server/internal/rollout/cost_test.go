package rollout

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/uuid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/rollout/pace"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// Allocations stand for the work here, since unlike time they are the same on any machine.
func TestEndingANodeCostsNoMoreInALargeRun(t *testing.T) {
	converged := &suilv1.Report{Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_CHANGED}
	for name, c := range map[string]struct {
		report *suilv1.Report
		skip   bool
	}{
		"the next node starts":   {report: converged},
		"the others are skipped": {report: converged, skip: true},
		"the run halts":          {report: failedReport("", &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_APPLY})},
	} {
		small, large := costOfFirstEnd(t, 200, c.report, c.skip), costOfFirstEnd(t, 4000, c.report, c.skip)
		if large > small*3/2 {
			t.Errorf("when %s, a run of 200 nodes allocates %d times, and one of 4,000 nodes %d times", name, small, large)
		}
	}
}

// costOfFirstEnd starts an apply that names each of its nodes, and counts the allocations of ending the first.
func costOfFirstEnd(t *testing.T, count int, report *suilv1.Report, skip bool) uint64 {
	t.Helper()
	s, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	info := &suilv1.Run{
		Id: ledgerrow.NewID(), Mode: suilv1.RunMode_RUN_MODE_APPLY, Revision: "r", Trigger: suilv1.Trigger_TRIGGER_PUSH, TriggeredBy: "user:ann",
		Rollout: &suilv1.Rollout{Parallel: 1}, Targets: &suilv1.Selector{},
	}
	var nodes []*site.Node
	for i := range count {
		nodes = append(nodes, &site.Node{Name: fmt.Sprintf("n%04d", i)})
		info.Targets.Nodes = append(info.Targets.Nodes, nodes[i].Name)
	}
	progress, arranged := pace.Arrange(info, nodes, nil)
	progress.Prepared = true
	started := s.Update(t.Context(), func(tx store.Tx) (err error) {
		for i := 1; skip && i < count; i++ {
			err = errors.Join(err, tx.PutMachine(&storev1.Machine{Node: nodes[i].Name, LastApply: &storev1.LastApply{Order: "later"}}))
		}
		return errors.Join(err, create(tx, &storev1.Run{Info: info}, progress, arranged), advance(tx, info.GetId()))
	})

	var before, after runtime.MemStats
	ended := s.Update(t.Context(), func(tx store.Tx) error {
		node, err := tx.RunNode(info.GetId(), nodes[0].Name)
		runtime.ReadMemStats(&before)
		defer runtime.ReadMemStats(&after)
		return errors.Join(err, failNodeJob(tx, node, report))
	})
	if err := errors.Join(started, ended); err != nil {
		t.Fatal(err)
	}
	return after.Mallocs - before.Mallocs
}
