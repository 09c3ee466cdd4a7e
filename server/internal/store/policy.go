package store

import suilv1 "suil.dev/suil/gen/suil/v1"

// PolicyReader reads the policy in force, and which plans wait under it.
type PolicyReader interface {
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
