package kv

import (
	"errors"
	"math"
	"slices"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

const (
	appliedByMark table = "applied machine by mark" // address or identity, node -> node
	retiredByMark table = "retired machine by mark" // address or identity, node -> node
)

func (t *Tx) AppliedAt(mark string) ([]*storev1.Machine, error) {
	return list[storev1.Machine](t.through(t.ascending(appliedByMark, text(mark), nil), machines), math.MaxInt)
}

func (t *Tx) RetiredAt(mark string) ([]*storev1.Machine, error) {
	return list[storev1.Machine](t.through(t.ascending(retiredByMark, text(mark), nil), machines), math.MaxInt)
}

// indexPlacement writes only what differs between a machine's stored record, which may be nil, and its new one.
func (t *Tx) indexPlacement(stored, m *storev1.Machine) (err error) {
	was, is := marksOf(stored), marksOf(m)
	for _, entry := range slices.Concat(was, is) {
		if wanted := slices.Contains(is, entry); wanted != slices.Contains(was, entry) {
			err = errors.Join(err, t.indexIf(entry.index, text(entry.mark).last(m.GetNode()), key(m.GetNode()), wanted))
		}
	}
	return err
}

type markEntry struct {
	index table
	mark  string
}

func marksOf(m *storev1.Machine) (entries []markEntry) {
	for _, mark := range []string{m.GetPlacement().GetAddress(), m.GetPlacement().GetIdentity()} {
		switch {
		case mark == "":
		case m.GetRetired():
			entries = append(entries, markEntry{retiredByMark, mark})
		case m.GetPlacement().GetApplied():
			entries = append(entries, markEntry{appliedByMark, mark})
		}
	}
	return entries
}
