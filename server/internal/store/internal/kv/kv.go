// Package kv implements a store's transactions on ordered tables of keys and values.
// A database supplies only the tables, so bbolt and PostgreSQL share the code for
// every record and index.
//
// Each subject of package store has a file of the same name here. It starts with its
// tables, and a comment beside each gives the parts of the key:
//
//	runsByNode table = "run by node" // node, id -> id
//
// An arrow marks an index, whose values are the keys of another table. Table names
// and keys are stored, so changing one needs a migration.
package kv

import (
	"iter"
	"time"

	"github.com/google/uuid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// Tables are one account's ordered maps, within one transaction. A table exists
// from its first write. Keys and values must not be modified, and are valid until
// the transaction ends.
//
// A read that fails returns nothing, and makes the transaction fail.
type Tables interface {
	// Get returns the value of each key, or nil for one that is absent.
	Get(table string, keys ...[]byte) [][]byte
	// Has reports whether a key is present.
	Has(table string, key []byte) bool
	// Scan yields the entries with from <= key < to. A nil to is no bound. The
	// table must not be written to meanwhile.
	Scan(table string, from, to []byte, backwards bool) iter.Seq2[[]byte, []byte]
	// Put sets a key's value, which is not nil.
	Put(table string, key, value []byte) error
	// Delete removes a key, if it is present.
	Delete(table string, key []byte) error
}

// Ledger holds the records that a database may keep in its own layout, so that users
// can query them. Its reads are documented in store.RowReader and store.UsageReader.
type Ledger interface {
	Row(id string) (*suilv1.ConvergenceRun, error)
	MachineRows(machine string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error)
	OldRows(machine string, before time.Time, limit int) ([]*suilv1.ConvergenceRun, error)
	JobRows(job string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error)
	Rows(store.Page[string]) ([]*suilv1.ConvergenceRun, error)
	UsageEvents(period time.Time) (int, error)
	// WriteUsageEvent adds the event of a usage that has an event_id, unless it is there.
	WriteUsageEvent(*storev1.Usage) error
	// WriteRow adds or replaces a row that has been validated.
	WriteRow(*suilv1.ConvergenceRun) error
	// EraseRow removes a row that is stored.
	EraseRow(*suilv1.ConvergenceRun) error
}

// Tx implements store.Tx, and store.Reader if its tables are read-only.
type Tx struct {
	Ledger
	// Topics and Jobs are for the database to pass on, if the transaction commits.
	Topics []string
	Jobs   []store.Job

	account uuid.UUID
	tables  Tables
	movedOn bool
}

// NewTx returns a transaction on an account's tables. If ledger is nil, the
// ledger is kept in them too.
func NewTx(account uuid.UUID, tables Tables, ledger Ledger) *Tx {
	t := &Tx{Ledger: ledger, account: account, tables: tables}
	if ledger == nil {
		t.Ledger = tableLedger{t}
	}
	return t
}

func (t *Tx) Account() uuid.UUID { return t.account }

func (t *Tx) Notify(topic string) error {
	t.Topics = append(t.Topics, topic)
	return nil
}

func (t *Tx) Enqueue(job store.Job) error {
	t.Jobs = append(t.Jobs, job)
	return nil
}
