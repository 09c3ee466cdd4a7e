package store

import (
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// ExpiryReader reads the queue of what will expire.
type ExpiryReader interface {
	// Retention returns how long detail is kept, if that has been set.
	Retention() (time.Duration, error)
	// Expiring returns up to limit entries of the queue, oldest first.
	Expiring(limit int) ([]*storev1.Expiring, error)
}

// ExpiryTx also writes it.
type ExpiryTx interface {
	ExpiryReader
	PutRetention(time.Duration) error
	// PutExpiring must be given the same since and subject each time.
	PutExpiring(*storev1.Expiring) error
	DeleteExpiring(*storev1.Expiring) error
}
