// Package kv lays a store's records out in ordered tables of keys and
// values. A database supplies the tables, so that every record and index is
// written once for all of them.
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
// from its first write. Keys and values, given or returned, must not be changed,
// and last as long as the transaction.
//
// A read that fails finds nothing, and fails the transaction.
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

// Ledger holds the records that a database may lay out in its own way, for its
// users to query. Its reads are those of store.Reader.
type Ledger interface {
	Row(id string) (*suilv1.ConvergenceRun, error)
	MachineRows(machine string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error)
	JobRows(job string, page store.Page[string]) ([]*suilv1.ConvergenceRun, error)
	Rows(store.Page[string]) ([]*suilv1.ConvergenceRun, error)
	UsageEvents(period time.Time) (int, error)
	// WriteUsageEvent adds the event of a usage that has an event_id, unless it is there.
	WriteUsageEvent(*storev1.Usage) error
	// WriteRow adds or replaces a row that is known to keep the ledger's rules.
	WriteRow(*suilv1.ConvergenceRun) error
}

// Tx implements store.Tx, and store.Reader if its tables are read-only.
type Tx struct {
	Ledger
	// Topics and Jobs are for the database to pass on, if the transaction commits.
	Topics []string
	Jobs   []store.Job

	account uuid.UUID
	tables  Tables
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

// CopyTable adds all of one table to another database. The ledger of t must lie
// in its tables.
func (t *Tx) CopyTable(to *Tx, name string) error {
	if copied, err := (tableLedger{t}).copyTo(to.Ledger, table(name)); copied {
		return err
	}
	for k, value := range t.rising(table(name), nil, nil) {
		if err := to.putBytes(table(name), k, value); err != nil {
			return err
		}
	}
	return nil
}
