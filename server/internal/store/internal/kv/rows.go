package kv

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// PutRow keeps only what every database can: times to the microsecond, and text
// without NUL.
func (t *Tx) PutRow(row *suilv1.ConvergenceRun) error {
	if err := ledgerrow.Validate(row); err != nil {
		return err
	}
	if row.GetAccountId() != t.account.String() {
		return fmt.Errorf("%w: it belongs to another account", ledgerrow.ErrInvalid)
	}
	row = proto.CloneOf(row)
	makePortable(row.ProtoReflect())
	stored, err := t.Row(row.GetId())
	if err == nil {
		err = ledgerrow.ValidateEdit(stored, row)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return t.WriteRow(row)
}

func makePortable(m protoreflect.Message) {
	if at, ok := m.Interface().(*timestamppb.Timestamp); ok {
		at.Nanos -= at.GetNanos() % 1000
	}
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch field.Kind() {
		case protoreflect.StringKind:
			m.Set(field, protoreflect.ValueOfString(strings.ReplaceAll(value.String(), "\x00", "\uFFFD")))
		case protoreflect.MessageKind:
			makePortable(value.Message())
		}
		return true
	})
}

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
	return list[suilv1.ConvergenceRun](l.t.through(l.t.falling(rowsByMachine, text(machine), before), rows), page.Limit)
}

func (l tableLedger) JobRows(job string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error) {
	index := l.t.rising(rowsByJob, text(job), text(job).after(page.After))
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

// copyTo implements CopyTable for the ledger's tables, and reports whether name
// is one. The other database makes its own indexes.
func (l tableLedger) copyTo(to Ledger, name table) (bool, error) {
	switch name {
	case rowsByMachine, rowsByJob:
		return true, nil
	case rows:
		return true, each(l.t.rising(rows, nil, nil), to.WriteRow)
	case usageEvents:
		return true, each(l.t.rising(usageEvents, nil, nil), to.WriteUsageEvent)
	}
	return false, nil
}
