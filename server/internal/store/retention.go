package store

import (
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// RetentionReader reads what is waiting to expire.
type RetentionReader interface {
	// Retention returns how long detail is kept, if that has been set.
	Retention() (time.Duration, error)
	// Perishables returns up to limit of them, oldest first.
	Perishables(limit int) ([]*storev1.Perishable, error)
	// Uncompared is the same for the scheduled runs that have yet to be compared with
	// the run before them.
	Uncompared(limit int) ([]*storev1.Perishable, error)
	// NextRun returns the id of a node's first run after the one with that id,
	// which need not exist.
	NextRun(node, id string) (string, error)
}

// RetentionWriter queues and removes what expires.
type RetentionWriter interface {
	PutRetention(time.Duration) error
	// PutPerishable must be given the same since and subject each time.
	PutPerishable(*storev1.Perishable) error
	DeletePerishable(*storev1.Perishable) error

	// PutUncompared queues a scheduled run that has ended.
	PutUncompared(*storev1.Perishable) error
	DeleteUncompared(*storev1.Perishable) error

	// DeleteEvents removes up to limit of a run's events, and returns how many.
	DeleteEvents(run string, limit int) (int, error)
	// DeleteRun removes a run that has ended, with its progress and its nodes.
	// Their events and content are the caller's to remove first.
	DeleteRun(id string) error
}
