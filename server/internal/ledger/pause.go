package ledger

import (
	"math"
	"slices"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

// PauseOf returns the pause in force on a node, or nil.
func PauseOf(r store.ScheduleReader, node string, now time.Time) (*suilv1.Pause, error) {
	pause, err := store.Optional(r.Pause(node))
	if !inForce(pause, now) {
		return nil, err
	}
	return pause, nil
}

// Pauses returns the pauses in force, by node.
func Pauses(r store.ScheduleReader, now time.Time) ([]*suilv1.Pause, error) {
	pauses, err := r.Pauses(store.Page[string]{Limit: math.MaxInt})
	return slices.DeleteFunc(pauses, func(pause *suilv1.Pause) bool { return !inForce(pause, now) }), err
}

func inForce(pause *suilv1.Pause, now time.Time) bool {
	return pause != nil && now.Before(pause.GetUntil().AsTime())
}
