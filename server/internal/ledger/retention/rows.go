package retention

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// SweepRows removes the runs and the rows that ended before a time, with all their detail.
// A row stays as long as its run does, and so do the rows that a machine's state rests on.
// Usage, summaries and counters are kept apart from the rows, and do not change.
func SweepRows(ctx context.Context, s store.Store, before time.Time) error {
	if err := removeRuns(ctx, s, before); err != nil {
		return err
	}
	for page := (store.Page[string]{Limit: machinesAtOnce}); ; {
		summaries, err := store.Get(ctx, s, func(r store.Reader) ([]*storev1.Summary, error) { return r.Summaries(page) })
		if err != nil || len(summaries) == 0 {
			return err
		}
		if err := removeRows(ctx, s, summaries, before); err != nil {
			return err
		}
		page.After = summaries[len(summaries)-1].GetNode()
	}
}

// machinesAtOnce is how many machines' rows are searched together.
const machinesAtOnce = 64

// removeRows removes the old rows of the machines with these summaries. It searches outside the
// transaction that writes: a finished row never changes, and once superseded it stays so.
func removeRows(ctx context.Context, s store.Store, summaries []*storev1.Summary, before time.Time) error {
	byMachine := map[string][]*storev1.Summary{}
	for _, summary := range summaries {
		byMachine[summary.GetNode()] = append(byMachine[summary.GetNode()], summary)
	}
	for len(byMachine) > 0 {
		var old []*suilv1.ConvergenceRun
		err := s.View(ctx, func(r store.Reader) error {
			for name, summaries := range byMachine {
				rows, more, err := oldRows(r, summaries, before)
				if !more {
					delete(byMachine, name)
				}
				if old = append(old, rows...); err != nil || len(old) >= batch {
					return err
				}
			}
			return nil
		})
		if err == nil && len(old) > 0 {
			err = s.Update(ctx, func(tx store.Tx) error { return deleteRows(tx, old) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type rowReader interface {
	store.Scope
	store.RowReader
	store.RunReader
	store.SummaryReader
}

// oldRows returns a batch of the rows that one machine can do without, and whether there may be more.
func oldRows(r rowReader, summaries []*storev1.Summary, before time.Time) (old []*suilv1.ConvergenceRun, more bool, _ error) {
	machine := ledgerrow.MachineID(r.Account(), summaries[0].GetNode())
	rows, err := r.OldRows(machine, before, batch)
	if len(rows) == 0 {
		return nil, false, err
	}
	needed, err := neededRows(r, machine, summaries)
	if err != nil {
		return nil, false, err
	}
	for _, row := range rows {
		if row.GetFinishedAt() == nil || !row.GetFinishedAt().AsTime().Before(before) || slices.Contains(needed, row.GetId()) {
			continue
		}
		var run *storev1.Progress
		if row.GetTool() == suilv1.Tool_TOOL_SUIL {
			if run, err = store.Optional(r.Progress(row.GetExternalRef())); err != nil {
				return nil, false, err
			}
		}
		if run == nil {
			old = append(old, row)
		}
	}
	return old, len(rows) == batch && len(old) > 0, nil
}

// neededRows returns the ids of a machine's latest row, of each tool's last run, and of the
// audit that first found the drift which is still there.
func neededRows(r rowReader, machine string, summaries []*storev1.Summary) (ids []string, _ error) {
	latest, err := r.MachineRows(machine, store.Page[string]{Limit: 1})
	if len(latest) == 0 {
		return nil, err
	}
	ids = append(ids, latest[0].GetId())
	for _, summary := range summaries {
		ids = append(ids, summary.GetLastRun().GetId())
		if summary.GetFound() == "" {
			continue
		}
		for c, err := range r.Changes(store.ChangeQuery{Node: summary.GetNode()}) {
			if err != nil {
				return nil, err
			}
			if c.GetRun().GetTool() == summary.GetTool() {
				ids = append(ids, c.GetRun().GetId())
				break
			}
		}
	}
	return ids, nil
}

type rowTx interface {
	store.RowTx
	store.ContentTx
}

func deleteRows(tx rowTx, rows []*suilv1.ConvergenceRun) error {
	for _, row := range rows {
		err := tx.DeleteRow(row.GetId())
		if errors.Is(err, store.ErrNotFound) {
			continue // Another server came first.
		}
		// Any other imported report expires by its own entry in the queue.
		if err == nil && row.GetTool() != suilv1.Tool_TOOL_SUIL && ledgerrow.MayHaveChanged(row) {
			err = tx.ReleaseContent(path.Base(row.GetReportRef()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
