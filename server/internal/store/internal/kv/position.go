package kv

import (
	"cmp"
	"crypto/rand"
	"errors"

	"google.golang.org/protobuf/types/known/timestamppb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/store"
)

const positions table = "position" // singleton

// PositionTable and PositionKey let a database read the position along with a query of its own.
const (
	PositionTable = string(positions)
	PositionKey   = singleton
)

func (t *Tx) Position() (*storev1.Position, error) {
	p, err := store.Optional(get[storev1.Position](t, positions, key(singleton)))
	return cmp.Or(p, &storev1.Position{}), err
}

func (t *Tx) MoveOn() error {
	if t.movedOn {
		return nil
	}
	return t.move(func(p *storev1.Position) { p.Changes++ })
}

func (t *Tx) MarkRestored() error {
	calendar, err := decode[storev1.Calendar](t.peek(calendars, key(calendarKey)))
	if err != nil {
		return err
	}
	calendar.Restored = true
	return errors.Join(t.PutCalendar(calendar), t.move(func(p *storev1.Position) { p.RestoredAt = timestamppb.Now() }))
}

func (t *Tx) move(change func(*storev1.Position)) error {
	p, err := t.Position()
	if err != nil {
		return err
	}
	change(p)
	p.Store, t.movedOn = cmp.Or(p.GetStore(), rand.Text()), true
	return t.put(positions, key(singleton), p)
}
