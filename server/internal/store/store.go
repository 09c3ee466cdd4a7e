// Package store says what a server needs of its database: transactions over
// typed records, signals that follow commits, and jobs. Packages bolt and postgres
// implement it, over package records, and package storetest checks an implementation.
//
// A Store belongs to one account, and sees no record of another.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// ErrNotFound is wrapped by every read of one record that is not there.
var ErrNotFound = fault.NotFound.Errorf("not found")

// Store is one account's part of a database. It is safe for concurrent use.
type Store interface {
	// Account returns the account that every record belongs to.
	Account() uuid.UUID
	// View runs read on one consistent state.
	View(ctx context.Context, read func(Reader) error) error
	// Update runs write as if nothing else ran, and returns once its changes are
	// durable. If write fails, none are made. It may be run more than once, so
	// it must have no effect outside the transaction but to set its results.
	Update(ctx context.Context, write func(Tx) error) error
	// Subscribe returns a channel that receives after commits that notified the
	// topic. Signals merge, so a slow receiver holds nothing up.
	Subscribe(topic string) (signals <-chan struct{}, cancel func())
	// Work gives each job to handle, concurrently, until ctx is done. It returns
	// when the jobs in hand have. Jobs need not outlive the process.
	Work(ctx context.Context, handle func(Job))
	// Close releases the database.
	Close() error
}

// Job is a piece of a run for a server to do.
type Job struct {
	Kind      JobKind
	Run       string
	Node      string    // only for JobNode
	NotBefore time.Time // zero means at once

	// The store sets the rest, where several servers share it.

	// Abandoned says that another server took the job and went silent, at any
	// point of it.
	Abandoned bool
	// Lost is closed when this server may be taken for silent, and must stop.
	Lost <-chan struct{}
}

// JobKind says what a job is for.
type JobKind int

// The kinds of job.
const (
	JobPrepare JobKind = iota + 1 // compile a run's catalogues
	JobNode                       // plan or apply one node
	JobAdvance                    // decide a run's next step, after a pause
)

// A Mark singles out one revision.
type Mark string

// The marks.
const (
	MarkCurrent Mark = "current" // the one that runs use by default
	MarkFolder  Mark = "folder"  // the last taken from the server's site folder
)

// Page asks for part of a list: at most Limit records, from the one that follows
// the key After. The zero key starts at the beginning.
type Page[K any] struct {
	After K
	Limit int
}

// Reader reads records. What it returns is the caller's to keep and change.
type Reader interface {
	ScheduleReader
	TallyReader

	OutboxReader
	RetentionReader

	// Account is as for Store.
	Account() uuid.UUID

	// Content returns the bytes of the Content with that sum.
	Content(sum string) ([]byte, error)
	// Chunk returns one chunk of the file with that sum.
	Chunk(sum string, index int) ([]byte, error)
	// HasChunk reports whether Chunk would find it.
	HasChunk(sum string, index int) (bool, error)

	// Revision returns the revision with that id.
	Revision(id string) (*storev1.Revision, error)
	// FindRevisions returns up to limit ids that start with prefix.
	FindRevisions(prefix string, limit int) ([]string, error)
	// Revisions lists revisions, last stored first. The key is an id.
	Revisions(Page[string]) ([]*storev1.Revision, error)
	// MarkedRevision returns the id of the revision that has the mark.
	MarkedRevision(Mark) (string, error)

	// Run returns the run with that id.
	Run(id string) (*storev1.Run, error)
	// FindRuns returns up to limit ids that start or end with fragment.
	FindRuns(fragment string, limit int) ([]string, error)
	// Runs lists runs by falling id: those that include node, or all if it is empty.
	Runs(node string, page Page[string]) ([]*storev1.Run, error)
	// Progress returns how far a run has come.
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

	// Row returns the ledger's row with that id.
	Row(id string) (*suilv1.ConvergenceRun, error)
	// MachineRows lists a machine's rows, last started first. The key is a row's id.
	MachineRows(machine string, page Page[string]) ([]*suilv1.ConvergenceRun, error)
	// JobRows lists the rows that share an external_ref, by id.
	JobRows(job string, page Page[string]) ([]*suilv1.ConvergenceRun, error)

	// Facts returns a node's last known facts.
	Facts(node string) (*suilv1.Facts, error)
	// FactsOf returns those of the nodes that have any, by name.
	FactsOf(nodes []string) (map[string]*suilv1.Facts, error)
	// AllFacts returns every node's last known facts, by name.
	AllFacts() (map[string]*suilv1.Facts, error)
	// Memory returns what a node's next run must know of the last: the refreshes
	// it owes, its sensitive paths and its managed resources, as JSON.
	Memory(node string) ([]byte, error)
	// Standing returns where applies have left a node.
	Standing(node string) (*storev1.Standing, error)
	// HostKey returns the SSH host key that was accepted for an address.
	HostKey(address string) (string, error)

	// Token returns the token of that name.
	Token(name string) (*storev1.Token, error)
	// TokenByHash returns the token whose secret has that hash.
	TokenByHash(hash string) (*storev1.Token, error)
	// Tokens lists tokens by name.
	Tokens(Page[string]) ([]*storev1.Token, error)
	// Authority returns the certificate authority that servers share, encrypted.
	Authority() ([]byte, error)
	// AuditEntries lists entries by falling id.
	AuditEntries(Page[string]) ([]*suilv1.AuditEntry, error)
}

// Tx reads and writes records. A Put adds a record, or replaces the one that
// Reader finds by the same key.
type Tx interface {
	Reader
	ScheduleWriter
	TallyWriter
	OutboxWriter
	RetentionWriter

	// PutContent counts one more use of a Content, and stores it with the first.
	PutContent(sum string, data []byte) error
	// ReleaseContent gives up one use, and removes the content with the last.
	ReleaseContent(sum string) error
	PutChunk(sum string, index int, data []byte) error
	// PutRevision must be given the same created_at each time.
	PutRevision(*storev1.Revision) error
	MarkRevision(mark Mark, id string) error

	PutRun(*storev1.Run) error
	PutProgress(*storev1.Progress) error
	// PutRunNode must be given the same position and lane each time.
	PutRunNode(*storev1.RunNode) error
	PutClaim(*storev1.Claim) error
	DeleteClaim(node string) error
	// AppendEvents numbers the events from the run's last, and adds them.
	AppendEvents(run string, events ...*suilv1.Event) error
	PutRequest(*storev1.Request) error

	// PutRow refuses, with ledger.ErrInvalid, a row that breaks the ledger's
	// rules or belongs to another account.
	PutRow(*suilv1.ConvergenceRun) error

	PutFacts(node string, facts *suilv1.Facts) error
	PutMemory(node string, memory []byte) error
	PutStanding(node string, standing *storev1.Standing) error
	PutHostKey(address, key string) error

	PutToken(*storev1.Token) error
	PutAuthority(sealed []byte) error
	PutAuditEntry(*suilv1.AuditEntry) error

	// Notify signals a topic's subscribers, if the transaction commits.
	Notify(topic string) error
	// Enqueue hands a job to Work, if the transaction commits.
	Enqueue(Job) error
}

// Get returns the result of one read.
func Get[T any](ctx context.Context, s Store, read func(Reader) (T, error)) (T, error) {
	var result T
	err := s.View(ctx, func(r Reader) (err error) {
		result, err = read(r)
		return err
	})
	return result, err
}

// Optional turns ErrNotFound into the zero value.
func Optional[T any](record T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		var zero T
		return zero, nil
	}
	return record, err
}
