package store

import (
	"cmp"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// PositionReader reads how far the store has come.
type PositionReader interface {
	// Position is empty until the store has first moved on.
	Position() (*storev1.Position, error)
}

// PositionTx also moves it.
type PositionTx interface {
	PositionReader
	// MoveOn notes that a rollback must not silently undo this transaction. Every audit entry does so.
	MoveOn() error
	// MarkRestored sets the calendar's mark, and puts the store past every position that it has had.
	MarkRestored() error
}

// Behind reports whether p is an earlier position than seen, of the same store.
func Behind(p, seen *storev1.Position) bool {
	order := cmp.Or(p.GetRestoredAt().AsTime().Compare(seen.GetRestoredAt().AsTime()), cmp.Compare(p.GetChanges(), seen.GetChanges()))
	return p.GetStore() == seen.GetStore() && order < 0
}
