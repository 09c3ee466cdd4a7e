// Package store says what a server needs of its database: transactions over typed
// records, signals that follow commits, and a queue of jobs. It knows nothing of what
// the records mean. Packages bolt and postgres implement it.
//
// The records are grouped by subject, one file each. A subject has an interface that
// reads it, such as [RunReader], and one that also writes it, such as [RunTx]. Code
// that works inside a transaction declares the few of them that it needs.
//
// A read returns a copy that the caller may change. A Put adds a record, or replaces
// the one with the same key. A Store belongs to one account, and sees no other's records.
package store

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"suil.dev/suil/internal/fault"
)

// ErrNotFound is wrapped by every read of one record that is not there.
var ErrNotFound = fault.NotFound.Errorf("not found")

// Store is one account's part of a database. It is safe for concurrent use.
type Store interface {
	Scope
	// View runs read on one consistent state.
	View(ctx context.Context, read func(Reader) error) error
	// Update runs write as if nothing else ran, and returns once its changes are
	// durable. If write fails, none are made. It may be run more than once, so
	// it must have no effect outside the transaction but to set its results.
	Update(ctx context.Context, write func(Tx) error) error
	// Subscribe returns a channel that receives after commits that notified the
	// topic. Signals merge, so a slow receiver holds nothing up.
	Subscribe(topic string) (signals <-chan struct{}, cancel func())
	// Work gives each job to handle, concurrently, until ctx is done. It returns
	// when the running jobs have. Jobs need not outlive the process.
	Work(ctx context.Context, handle func(Job))
	// Close releases the database.
	Close() error
}

// Scope tells whose records a store or a transaction holds.
type Scope interface {
	Account() uuid.UUID
}

// Reader is a read-only transaction, on every subject.
type Reader interface {
	Scope
	AuditReader
	ContentReader
	ExpiryReader
	FileReader
	FleetEventReader
	MachineReader
	NodeReader
	OriginalReader
	PolicyReader
	PositionReader
	RevisionReader
	RowReader
	RunReader
	ScheduleReader
	SummaryReader
	TokenReader
	UsageReader
	WebhookReader
}

// Tx is a transaction that may write, on every subject.
type Tx interface {
	Scope
	AuditTx
	ContentTx
	ExpiryTx
	FileTx
	FleetEventTx
	MachineTx
	NodeTx
	OriginalTx
	PolicyTx
	PositionTx
	RevisionTx
	RowTx
	RunTx
	ScheduleTx
	SummaryTx
	TokenTx
	UsageTx
	WebhookTx
	Notifier
	Queue
}

// Page asks for part of a list: at most Limit records, from the one that follows
// the key After. The zero key starts at the beginning.
type Page[K any] struct {
	After K
	Limit int
}

// Get returns the result of one read.
func Get[T any](ctx context.Context, s Store, read func(Reader) (T, error)) (T, error) {
	var result T
	err := s.View(ctx, func(r Reader) (err error) {
		result, err = read(r)
		return err
	})
	return result, err
}

// Optional turns ErrNotFound into the zero value.
func Optional[T any](record T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		var zero T
		return zero, nil
	}
	return record, err
}
