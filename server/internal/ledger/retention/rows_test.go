package retention_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/importer"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/store"
)

func TestOldImportedRowsGoWithTheirReports(t *testing.T) {
	b := newBench(t)
	var runs []importer.Run
	for age := 600; age > 0; age-- { // More than a batch.
		at, status := timestamppb.New(time.Now().Add(-time.Duration(age)*day+time.Hour)), []suilv1.ConvergenceStatus{unchanged, changed}[age%2]
		runs = append(runs, importer.Run{Key: fmt.Sprint(age), Report: &suilv1.Report{Status: status, Node: fmt.Sprint(age)}, Row: &suilv1.ConvergenceRun{
			Node: "n", Tool: suilv1.Tool_TOOL_PUPPET, Trigger: suilv1.Trigger_TRIGGER_INTERVAL, ConfigRevision: "r", StartedAt: at, FinishedAt: at, Status: status,
		}})
	}
	_, err := ledger.Import(t.Context(), b.store, "user:a", runs)
	b.check(err)

	b.check(retention.SweepRows(t.Context(), b.store, time.Now().Add(-2*day)))
	b.sweepIn(15 * day)
	b.check(b.store.View(t.Context(), func(r store.Reader) error {
		for i, run := range runs {
			content, err := store.Encode(run.Report)
			b.check(err)
			if _, err := r.Content(content.Sum); (err == nil) != (i == len(runs)-1) {
				t.Errorf("reading the report of run %d: %v", i, err)
			}
		}
		rows, rowsErr := r.Rows(store.Page[string]{Limit: 9})
		usage, usageErr := ledger.Usage(r, runs[0].Row.GetFinishedAt().AsTime())
		if len(rows) != 2 || usage.GetMachines() != 1 {
			t.Errorf("%d rows are left, and the first month's usage is %v", len(rows), usage)
		}
		return errors.Join(rowsErr, usageErr)
	}))
	if added, err := ledger.Import(t.Context(), b.store, "user:a", runs); err != nil || slices.Contains(added, true) {
		t.Errorf("importing again brought rows back (%v)", err)
	}
}

func TestAnOldRunGoesUnlessItBindsARunningApply(t *testing.T) {
	b := newBench(t)
	large, plan := b.addRun(0, slices.Repeat([]suilv1.ConvergenceStatus{changed}, 600)...), b.addVisit(visit{asked: true, approved: true})
	b.update(func(tx store.Tx) error {
		run, err := tx.Run(large)
		run.Info.FinishedAt = timestamppb.Now()
		return errors.Join(err, tx.PutRun(run),
			tx.PutRun(&storev1.Run{Info: &suilv1.Run{Id: "running", PlanId: plan}}), tx.PutProgress(&storev1.Progress{RunId: "running"}))
	})
	b.check(retention.SweepRows(t.Context(), b.store, time.Now().Add(time.Second)))
	if left := b.runsLeft(); !slices.Equal(left, []string{plan, "running"}) {
		t.Errorf("the runs %q are left", left)
	}
	b.wantLeft(plan, 1, 1)
	b.wantLeft(large, 0, 0)
}
