package kv

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// These tables hold the rows that are not packed: imported ones, and those from format 1.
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
	if value := l.t.peek(packedRows, uuidKey(id)); value != nil {
		return l.t.unpack(uuidKey(id), value)
	}
	return get[suilv1.ConvergenceRun](l.t, rows, key(id))
}

// rowOrder compares two rows of a list.
type rowOrder func(a, b *suilv1.ConvergenceRun) int

func inIDOrder(a, b *suilv1.ConvergenceRun) int { return strings.Compare(a.GetId(), b.GetId()) }

func inStartOrder(a, b *suilv1.ConvergenceRun) int {
	return cmp.Or(a.GetStartedAt().AsTime().Compare(b.GetStartedAt().AsTime()), inIDOrder(a, b))
}

func (order rowOrder) reversed(a, b *suilv1.ConvergenceRun) int { return order(b, a) }

// merge returns the first rows of a list that is spread over whole and packed rows.
func (l tableLedger) merge(whole, packed entries, order rowOrder, limit int) ([]*suilv1.ConvergenceRun, error) {
	some, wholeErr := list[suilv1.ConvergenceRun](whole, limit)
	others, packedErr := l.t.listPacked(packed, limit)
	all := slices.Concat(some, others)
	slices.SortFunc(all, order)
	return all[:min(len(all), limit)], errors.Join(wholeErr, packedErr)
}

func (l tableLedger) MachineRows(machine string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	var before, packedBefore key
	if page.After != "" {
		last, err := l.Row(page.After)
		if err != nil {
			return nil, err
		}
		last.ResourceId = machine // A key of another machine's would lie outside the list.
		before = machineKey(last)
		packedBefore, _ = packedIndexKeys(last)
	}
	whole := l.t.through(l.t.descending(rowsByMachine, text(machine), before), rows)
	packed := l.t.descending(packedRowsByMachine, packedMachineKey(machine), packedBefore)
	return l.merge(whole, packed, rowOrder(inStartOrder).reversed, page.Limit)
}

func (l tableLedger) OldRows(machine string, before time.Time, limit int) ([]*suilv1.ConvergenceRun, error) {
	index := func(name table, prefix key) entries {
		return l.t.tables.Scan(string(name), prefix, prefix.number(before.UnixMicro()), false)
	}
	whole := l.t.through(index(rowsByMachine, text(machine)), rows)
	return l.merge(whole, index(packedRowsByMachine, packedMachineKey(machine)), inStartOrder, limit)
}

func (l tableLedger) JobRows(job string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	whole := l.t.through(l.t.ascending(rowsByJob, text(job), text(job).after(page.After)), rows)
	if uuidKey(job) == nil {
		return list[suilv1.ConvergenceRun](whole, page.Limit)
	}
	packed := l.t.ascending(packedRowsByJob, uuidKey(job), uuidKey(job).after(string(uuidKey(page.After))))
	return l.merge(whole, packed, inIDOrder, page.Limit)
}

func (l tableLedger) Rows(page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	whole, packed := l.t.descending(rows, nil, key(nil).after(page.After)), l.t.descending(packedRows, nil, uuidKey(page.After))
	return l.merge(whole, packed, rowOrder(inIDOrder).reversed, page.Limit)
}

func (l tableLedger) WriteRow(row *suilv1.ConvergenceRun) error {
	id := key(row.GetId())
	if packable(row) && !l.t.has(rows, id) {
		return l.t.putPacked(row)
	}
	if job := row.GetExternalRef(); job != "" {
		if err := l.t.putBytes(rowsByJob, text(job).last(row.GetId()), id); err != nil {
			return err
		}
	}
	return errors.Join(l.t.deletePacked(row), l.t.putBytes(rowsByMachine, machineKey(row), id), l.t.put(rows, id, row))
}

func (l tableLedger) EraseRow(row *suilv1.ConvergenceRun) error {
	return errors.Join(
		l.t.deletePacked(row),
		l.t.delete(rows, key(row.GetId())),
		l.t.delete(rowsByMachine, machineKey(row)),
		l.t.delete(rowsByJob, text(row.GetExternalRef()).last(row.GetId())),
	)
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
	case rowsByMachine, rowsByJob, packedRowsByMachine, packedRowsByJob, rowTemplates, rowTemplateUses:
		return nil // The other database has its own layout for rows.
	case packedRows:
		return t.copyPacked(to)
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
