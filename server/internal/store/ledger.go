package store

import (
	"iter"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// RowReader reads the ledger, which has one row for each run on each machine.
type RowReader interface {
	Row(id string) (*suilv1.ConvergenceRun, error)
	// Rows lists all rows, newest id first.
	Rows(Page[string]) ([]*suilv1.ConvergenceRun, error)
	// MachineRows lists a machine's rows, last started first. The key is a row's id.
	MachineRows(machine string, page Page[string]) ([]*suilv1.ConvergenceRun, error)
	// OldRows returns up to limit of a machine's rows that started before a time, first started first.
	OldRows(machine string, before time.Time, limit int) ([]*suilv1.ConvergenceRun, error)
	// JobRows lists the rows that share an external_ref, by id.
	JobRows(job string, page Page[string]) ([]*suilv1.ConvergenceRun, error)
	// HasImport reports whether the run with an importer's key has been imported.
	HasImport(key string) (bool, error)
}

// RowTx also writes it.
type RowTx interface {
	RowReader
	// PutRow refuses, with ledgerrow.ErrInvalid, a row that breaks the ledger's
	// rules or belongs to another account.
	PutRow(*suilv1.ConvergenceRun) error
	// DeleteRow removes a row, and its entry among the changes.
	DeleteRow(id string) error
	PutImport(key string) error
}

// SummaryReader reads what is kept beside the rows, so that no question has to scan them.
type SummaryReader interface {
	// Summary returns what one tool's rows about a machine add up to.
	Summary(node string, tool suilv1.Tool) (*storev1.Summary, error)
	// Summaries lists summaries by machine. The key is a name, and the limit counts machines.
	Summaries(Page[string]) ([]*storev1.Summary, error)
	Inventory(sum string) (*storev1.Inventory, error)
	// Changes yields the runs that changed something, or would have, last started
	// first. Nothing may be written meanwhile.
	Changes(ChangeQuery) iter.Seq2[*suilv1.RunChanges, error]
	// Activity returns the counts of the hour that starts at a time.
	Activity(hour time.Time) (*suilv1.Activity, error)
	// ActivitySince lists the hours that have counts, from one on.
	ActivitySince(hour time.Time) ([]*suilv1.Activity, error)
}

// ChangeQuery narrows Changes to what an index holds.
type ChangeQuery struct {
	// Node keeps one machine's runs. If it is empty, Drift keeps the runs that met drift.
	Node  string
	Drift bool
	// After is the id of the row to start after.
	After string
}

// SummaryTx also writes it.
type SummaryTx interface {
	SummaryReader
	PutSummary(*storev1.Summary) error
	// PutInventory returns the sum, which equal inventories share.
	PutInventory(*storev1.Inventory) (sum string, err error)
	PutChanges(*suilv1.RunChanges) error
	PutActivity(*suilv1.Activity) error
}

// ManagedNodeMeter is the meter of the usage event of a machine that had a run.
const ManagedNodeMeter = "convergence.managed_node"

// UsageReader reads which machines had a run in each period. A period is named by its start.
type UsageReader interface {
	Usage(period time.Time, node string) (*storev1.Usage, error)
	// PeriodUsage returns the usage of every machine.
	PeriodUsage(period time.Time) ([]*storev1.Usage, error)
	// UnmeteredUsage lists the usage that has no event yet, in periods that start before a time.
	UnmeteredUsage(before time.Time, limit int) ([]*storev1.Usage, error)
	// UsageEvents counts the usage events of a period.
	UsageEvents(period time.Time) (int, error)
}

// UsageTx also writes that.
type UsageTx interface {
	UsageReader
	// PutUsage also writes the usage event, once the usage has an event_id.
	PutUsage(*storev1.Usage) error
}
