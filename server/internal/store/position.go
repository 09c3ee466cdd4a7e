package store

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// PositionReader reads how far the store has come.
type PositionReader interface {
	// Position is empty until the store has first moved on.
	Position() (*storev1.Position, error)
	// AuditEntry returns the entry that a position names.
	AuditEntry(id string) (*suilv1.AuditEntry, error)
}

// PositionTx also moves it.
type PositionTx interface {
	PositionReader
	// MoveOn notes that a rollback must not silently undo this transaction. Every audit entry does so.
	MoveOn() error
	// MarkRestored sets the calendar's mark, and puts the store past every position that it has had.
	MarkRestored() error
}

// Lacks reports whether a store, which is at p, has lost something that it had at an earlier position, and was not marked as restored since.
// Later changes may have brought its count back up, but they cannot bring back a lost audit entry.
func Lacks(r PositionReader, p, seen *storev1.Position) (bool, error) {
	if !Follows(p, seen) || seen.GetAuditEntry() == "" {
		return Behind(p, seen), nil
	}
	entry, err := Optional(r.AuditEntry(seen.GetAuditEntry()))
	return entry == nil, err
}

// Follows reports whether p is no earlier than seen, in the same store and with no restore between them.
func Follows(p, seen *storev1.Position) bool {
	return p.GetStore() == seen.GetStore() && proto.Equal(p.GetRestoredAt(), seen.GetRestoredAt()) && !Behind(p, seen)
}

// Behind reports whether p is an earlier position than seen, of the same store.
func Behind(p, seen *storev1.Position) bool {
	order := cmp.Or(p.GetRestoredAt().AsTime().Compare(seen.GetRestoredAt().AsTime()), cmp.Compare(p.GetChanges(), seen.GetChanges()))
	return p.GetStore() == seen.GetStore() && order < 0
}
