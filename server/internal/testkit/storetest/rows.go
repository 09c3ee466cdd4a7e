package storetest

import (
	"errors"
	"slices"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// similarRows mixes rows that a store may pack, as Suil's own, with rows that it cannot.
func (s *suite) similarRows() {
	type rows = []*suilv1.ConvergenceRun
	job := ledgerrow.NewID()
	var all rows
	for i := range int64(9) {
		row := s.row("a", job, 10+i/2)
		if i%3 > 0 {
			row.ReportRef = job + "/a"
		}
		putAll(s, store.Tx.PutRow, row)
		if i < 8 {
			row.FinishedAt, row.Status, row.ResourcesTotal = at(20+i), suilv1.ConvergenceStatus_CONVERGENCE_STATUS_UNCHANGED, new(int32(0))
			putAll(s, store.Tx.PutRow, row)
		}
		all = append(all, row)
	}
	machine := all[0].GetResourceId()
	want := func(all rows) {
		s.Helper()
		newest := slices.Clone(all)
		slices.Reverse(newest)
		var older, newer string
		for i := 0; i < len(all); i += 2 {
			end := min(i+2, len(all))
			expect(s, newest[i:end], func(r store.Reader) (rows, error) { return r.Rows(page(older, 2)) })
			expect(s, newest[i:end], func(r store.Reader) (rows, error) { return r.MachineRows(machine, page(older, 2)) })
			expect(s, all[i:end], func(r store.Reader) (rows, error) { return r.JobRows(job, page(newer, 2)) })
			older, newer = newest[end-1].GetId(), all[end-1].GetId()
		}
	}
	want(all)
	expect(s, all[:4], func(r store.Reader) (rows, error) { return r.OldRows(machine, at(12).AsTime(), 9) })
	expect(s, all[:2], func(r store.Reader) (rows, error) { return r.OldRows(machine, at(12).AsTime(), 2) })

	putAll(s, store.Tx.PutChanges, &suilv1.RunChanges{Run: all[1], Drift: suilv1.DriftKind_DRIFT_KIND_CORRECTED})
	putAll(s, store.Tx.DeleteRow, all[0].GetId(), all[1].GetId())
	want(all[2:])
	for _, q := range list(store.ChangeQuery{}, store.ChangeQuery{Node: "a"}, store.ChangeQuery{Drift: true}) {
		expect(s, 0, func(r store.Reader) (n int, _ error) {
			for _, err := range r.Changes(q) {
				if err != nil {
					return n, err
				}
				n++
			}
			return n, nil
		})
	}
	if err := s.store.Update(s.Context(), func(tx store.Tx) error { return tx.DeleteRow(all[1].GetId()) }); !errors.Is(err, store.ErrNotFound) {
		s.Errorf("deleting a row twice returned %v", err)
	}
}
