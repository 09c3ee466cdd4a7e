package store

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// PlacementReader finds machines by a mark, which is the address or the identity in their placement.
type PlacementReader interface {
	// AppliedAt returns those whose placement is from an apply, and that are not retired.
	AppliedAt(mark string) ([]*storev1.Machine, error)
	// RetiredAt returns those that are retired.
	RetiredAt(mark string) ([]*storev1.Machine, error)
}

// PolicyReader reads the policy in force, and which plans wait under it.
type PolicyReader interface {
	PlacementReader
	// Policy returns nil if there is none.
	Policy() (*suilv1.Policy, error)
	// WaitingPlans lists run ids, newest first. Some of the plans may have expired, or been deleted.
	WaitingPlans(Page[string]) ([]string, error)
}

// PolicyTx also writes them.
type PolicyTx interface {
	PolicyReader
	// PutPolicy replaces the policy. Nil removes it.
	PutPolicy(*suilv1.Policy) error
	// SetWaiting adds a plan to the waiting ones, or removes it.
	SetWaiting(plan string, waits bool) error
}
