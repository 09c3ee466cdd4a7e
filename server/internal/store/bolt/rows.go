package bolt

import (
	"errors"
	"fmt"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/store"
)

const (
	rows          table = "row"            // id
	rowsByMachine table = "row by machine" // machine, start, id -> id
	rowsByJob     table = "row by job"     // external_ref, id -> id
)

func machineKey(row *suilv1.ConvergenceRun) key {
	return text(row.GetResourceId()).number(row.GetStartedAt().AsTime().UnixMicro()).last(row.GetId())
}

func (t *tx) Row(id string) (*suilv1.ConvergenceRun, error) {
	return get[suilv1.ConvergenceRun](t, rows, key(id))
}

func (t *tx) MachineRows(machine string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	var before key
	if page.After != "" {
		last, err := t.Row(page.After)
		if err != nil {
			return nil, err
		}
		before = machineKey(last)
	}
	return list[suilv1.ConvergenceRun](t.through(t.falling(rowsByMachine, text(machine), before), rows), page.Limit)
}

func (t *tx) JobRows(job string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	index := t.rising(rowsByJob, text(job), text(job).after(page.After))
	return list[suilv1.ConvergenceRun](t.through(index, rows), page.Limit)
}

func (t *tx) PutRow(row *suilv1.ConvergenceRun) error {
	if err := ledger.Validate(row); err != nil {
		return err
	}
	if row.GetAccountId() != t.account.String() {
		return fmt.Errorf("%w: it belongs to another account", ledger.ErrInvalid)
	}
	stored, err := t.Row(row.GetId())
	switch {
	case errors.Is(err, store.ErrNotFound):
		err = t.indexRow(row)
	case err == nil:
		err = ledger.ValidateEdit(stored, row)
	}
	if err != nil {
		return err
	}
	return t.put(rows, key(row.GetId()), row)
}

func (t *tx) indexRow(row *suilv1.ConvergenceRun) error {
	id := key(row.GetId())
	if job := row.GetExternalRef(); job != "" {
		if err := t.putBytes(rowsByJob, text(job).last(row.GetId()), id); err != nil {
			return err
		}
	}
	return t.putBytes(rowsByMachine, machineKey(row), id)
}
