package store

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// RunReader reads runs, with their nodes and events.
type RunReader interface {
	Run(id string) (*storev1.Run, error)
	// BriefRun is Run at a cost that does not grow with the run: it may leave out the
	// targets and the problems. The result must not be put.
	BriefRun(id string) (*storev1.Run, error)
	// FindRuns returns up to limit ids that start or end with fragment.
	FindRuns(fragment string, limit int) ([]string, error)
	// Runs lists runs, newest first: those that include node, or all if it is empty.
	Runs(node string, page Page[string]) ([]*storev1.Run, error)
	// RequestedRuns lists, newest first, the runs that the schedule did not start.
	RequestedRuns(Page[string]) ([]*storev1.Run, error)
	// NextRun returns the id of a node's first run after the run id, which need not exist.
	NextRun(node, id string) (string, error)
	// PreviousRun is NextRun backwards.
	PreviousRun(node, id string) (string, error)
	Progress(run string) (*storev1.Progress, error)
	// ActiveRuns returns the progress of every run that is not over, oldest first.
	ActiveRuns() ([]*storev1.Progress, error)
	// RunNode returns a node's part in a run.
	RunNode(run, node string) (*storev1.RunNode, error)
	// RunNodes lists a run's nodes by position.
	RunNodes(run string, page Page[int32]) ([]*storev1.RunNode, error)
	// PendingNodes is RunNodes for the pending nodes of one lane, without a scan.
	PendingNodes(run string, lane int32, page Page[int32]) ([]*storev1.RunNode, error)
	// Claims returns every claim, by node.
	Claims() ([]*storev1.Claim, error)
	// Events lists a run's events by sequence.
	Events(run string, page Page[int64]) ([]*suilv1.Event, error)
	// Request returns the call that used an idempotency key.
	Request(key string) (*storev1.Request, error)
}

// RunTx also writes them.
type RunTx interface {
	RunReader
	PutRun(*storev1.Run) error
	PutProgress(*storev1.Progress) error
	// PutRunNode must be given the same position and lane each time.
	PutRunNode(*storev1.RunNode) error
	// SwapRunNodes exchanges the positions and waves of two pending nodes of a run.
	SwapRunNodes(a, b *storev1.RunNode) error
	ClaimTx
	// AppendEvents numbers the events from the run's last, and adds them.
	AppendEvents(run string, events ...*suilv1.Event) error
	// DeleteEvents removes up to limit of a run's events, and returns how many.
	DeleteEvents(run string, limit int) (int, error)
	// DeleteRun removes a run that has ended, with its progress and its nodes.
	// The caller must remove their events and content first.
	DeleteRun(id string) error
	PutRequest(*storev1.Request) error
	DeleteRequest(key string) error
}

// ClaimTx writes claims. A node may have two: the one that names it as its node, and
// the one that names it as drained.
type ClaimTx interface {
	PutClaim(*storev1.Claim) error
	DeleteClaim(node string) error
	DeleteDrained(node string) error
}
