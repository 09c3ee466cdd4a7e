package store

import (
	"iter"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// ManagedNodeMeter is the meter of the usage event of a machine that had a run.
const ManagedNodeMeter = "convergence.managed_node"

// TallyReader reads what is kept beside the ledger's rows, so that questions
// about them need no scan.
type TallyReader interface {
	// Rows lists all rows by falling id.
	Rows(Page[string]) ([]*suilv1.ConvergenceRun, error)

	// Summary returns what one tool's rows about a machine add up to.
	Summary(node string, tool suilv1.Tool) (*storev1.Summary, error)
	// Summaries lists summaries by machine. The key is a name, and the limit counts machines.
	Summaries(Page[string]) ([]*storev1.Summary, error)
	// Standings returns where applies have left those nodes, by name.
	Standings(nodes []string) (map[string]*storev1.Standing, error)
	// Inventory returns the inventory with that sum.
	Inventory(sum string) (*storev1.Inventory, error)
	// Changes yields the runs that changed something, or would have, last started
	// first. Nothing may be written meanwhile.
	Changes(ChangeQuery) iter.Seq2[*suilv1.RunChanges, error]

	// Usage returns a machine's usage in the period that starts at a time.
	Usage(period time.Time, node string) (*storev1.Usage, error)
	// PeriodUsage returns that of every machine.
	PeriodUsage(period time.Time) ([]*storev1.Usage, error)
	// UnmeteredUsage lists the usage without an event, of the periods that start before a time.
	UnmeteredUsage(before time.Time, limit int) ([]*storev1.Usage, error)
	// UsageEvents counts the usage events of a period.
	UsageEvents(period time.Time) (int, error)

	// HasImport reports whether the run with an importer's key has been imported.
	HasImport(key string) (bool, error)
	// ImportedReport returns the report with that sum.
	ImportedReport(sum string) (*suilv1.Report, error)
}

// ChangeQuery narrows Changes to what an index holds.
type ChangeQuery struct {
	// Node keeps one machine's runs, and otherwise Drift keeps those that met drift.
	Node  string
	Drift bool
	// After is the id of a row, past which to start.
	After string
}

// TallyWriter writes what TallyReader reads.
type TallyWriter interface {
	PutSummary(*storev1.Summary) error
	// PutInventory returns the sum, which equal inventories share.
	PutInventory(*storev1.Inventory) (sum string, err error)
	PutChanges(*suilv1.RunChanges) error
	// PutUsage also writes the usage event, once the usage has an event_id.
	PutUsage(*storev1.Usage) error
	PutImport(key string) error
	// PutImportedReport stores a report as Content, and returns its sum.
	PutImportedReport(*suilv1.Report) (sum string, err error)
}
