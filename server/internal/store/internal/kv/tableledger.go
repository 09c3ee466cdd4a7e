package kv

import (
	"errors"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	rows          table = "row"            // id
	rowsByMachine table = "row by machine" // machine, start, id -> id
	rowsByJob     table = "row by job"     // external_ref, id -> id
)

// tableLedger is the Ledger of a database that has only Tables.
type tableLedger struct{ t *Tx }

func machineKey(row *suilv1.ConvergenceRun) key {
	return text(row.GetResourceId()).byStart(row)
}

func (l tableLedger) Row(id string) (*suilv1.ConvergenceRun, error) {
	return get[suilv1.ConvergenceRun](l.t, rows, key(id))
}

func (l tableLedger) MachineRows(machine string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	var before key
	if page.After != "" {
		last, err := l.Row(page.After)
		if err != nil {
			return nil, err
		}
		before = machineKey(last)
	}
	return list[suilv1.ConvergenceRun](l.t.through(l.t.descending(rowsByMachine, text(machine), before), rows), page.Limit)
}

func (l tableLedger) JobRows(job string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	index := l.t.ascending(rowsByJob, text(job), text(job).after(page.After))
	return list[suilv1.ConvergenceRun](l.t.through(index, rows), page.Limit)
}

func (l tableLedger) WriteRow(row *suilv1.ConvergenceRun) error {
	id := key(row.GetId())
	if job := row.GetExternalRef(); job != "" {
		if err := l.t.putBytes(rowsByJob, text(job).last(row.GetId()), id); err != nil {
			return err
		}
	}
	return errors.Join(l.t.putBytes(rowsByMachine, machineKey(row), id), l.t.put(rows, id, row))
}

func (l tableLedger) Rows(page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	return list[suilv1.ConvergenceRun](l.t.descending(rows, nil, key(nil).after(page.After)), page.Limit)
}

func (l tableLedger) WriteUsageEvent(u *storev1.Usage) error {
	return l.t.put(usageEvents, usageKey(u), u)
}

func (l tableLedger) UsageEvents(period time.Time) (n int, _ error) {
	for range l.t.ascending(usageEvents, periodKey(period), nil) {
		n++
	}
	return n, nil
}

// CopyTable copies one table to another database. It works only if t keeps its ledger in its tables.
func (t *Tx) CopyTable(to *Tx, name string) error {
	if slices.Contains(format1Tables(), table(name)) {
		return nil // UpgradeFormat1 reads them where they are.
	}
	all := t.ascending(table(name), nil, nil)
	switch table(name) {
	case rowsByMachine, rowsByJob:
		return nil // The other database builds its own indexes of rows.
	case rows:
		return each(all, to.WriteRow)
	case usageEvents:
		return each(all, to.WriteUsageEvent)
	}
	for k, value := range all {
		if err := to.putBytes(table(name), k, value); err != nil {
			return err
		}
	}
	return nil
}
