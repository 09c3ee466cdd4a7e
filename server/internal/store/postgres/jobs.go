package postgres

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"suil.dev/suil/server/internal/store"
)

// stepWorkers is how many jobs other than nodes' a server has in hand at once.
const stepWorkers = 50

// jobArgs is a store.Job as River keeps it.
type jobArgs struct {
	Job       store.JobKind `json:"job"`
	Run       string        `json:"run"`
	Node      string        `json:"node,omitempty"`
	NotBefore time.Time     `json:"not_before,omitzero"`
}

func (jobArgs) Kind() string { return "suil" }

// jobs is an account's two queues. Nodes have one to themselves, so that a fleet
// of them cannot keep a run from being compiled or advanced.
type jobs struct {
	river.WorkerDefaults[jobArgs]

	client               *river.Client[pgx.Tx]
	nodeQueue, stepQueue string
	leases               *leases
	handle               func(store.Job) // set before the client starts

	retire   sync.Once
	retiring chan struct{}
	retired  chan struct{}
}

func newJobs(s *Store, capacity int) (j *jobs, err error) {
	j = &jobs{nodeQueue: s.label() + "_nodes", stepQueue: s.label() + "_steps", retiring: make(chan struct{}), retired: make(chan struct{})}
	j.leases = &leases{pool: s.pool, length: s.lease, queues: []string{j.stepQueue, j.nodeQueue}, log: s.log, held: map[*lease]bool{}}
	workers := river.NewWorkers()
	river.AddWorker(workers, j)
	j.client, err = river.NewClient(riverpgxv5.New(s.pool), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			j.nodeQueue: {MaxWorkers: cmp.Or(capacity, DefaultCapacity)},
			j.stepQueue: {MaxWorkers: stepWorkers},
		},
		JobTimeout:                  -1, // Each phase of a node has its own deadline.
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           500 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Hour,
		// River's troubles are the database's, which the store logs once, not once a poll.
		Logger: slog.New(slog.DiscardHandler),
	})
	return j, err
}

// insert enqueues jobs, when t commits.
func (j *jobs) insert(t *tx, added []store.Job) {
	if t.err != nil || len(added) == 0 {
		return
	}
	params := make([]river.InsertManyParams, len(added))
	for i, job := range added {
		params[i].Args = jobArgs{Job: job.Kind, Run: job.Run, Node: job.Node, NotBefore: job.NotBefore}
		params[i].InsertOpts = &river.InsertOpts{Queue: j.stepQueue}
		if job.Kind == store.JobNode {
			params[i].InsertOpts.Queue = j.nodeQueue
		}
	}
	ctx, cancel := context.WithTimeout(t.ctx, exchangeTimeout)
	defer cancel()
	_, t.err = j.client.InsertManyTx(ctx, t.pg, params)
}

// Work implements river.Worker.
func (j *jobs) Work(_ context.Context, job *river.Job[jobArgs]) error {
	args := job.Args
	// Unlike a job scheduled when it is inserted, a snoozed one does not wait
	// for the next round of River's scheduler.
	if early := time.Until(args.NotBefore); early > 0 {
		return river.JobSnooze(early)
	}
	lost, release := j.leases.hold(job.ID, job.Attempt)
	defer release()
	j.handle(store.Job{Kind: args.Job, Run: args.Run, Node: args.Node, NotBefore: args.NotBefore, Abandoned: job.Attempt > 1, Lost: lost})
	return nil
}

// Work implements store.Store. It may be called once.
func (s *Store) Work(ctx context.Context, handle func(store.Job)) {
	j := s.jobs
	defer close(j.retired)
	j.handle = handle

	// The jobs in hand end by their own means, and keep their leases until then.
	lasting, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer stop()
	renewing.Go(func() { j.leases.keep(lasting) })

	for err := j.client.Start(lasting); err != nil; err = j.client.Start(lasting) {
		s.log.ErrorContext(ctx, "cannot take jobs", "error", err)
		select {
		case <-ctx.Done():
			return
		case <-j.retiring:
			return
		case <-time.After(time.Second):
		}
	}
	select {
	case <-ctx.Done():
	case <-j.retiring:
	}
	_ = j.client.Stop(lasting) // It fails only if its context ends.
}

// Retire makes Work take no more jobs, which leaves them to the other servers,
// and waits for those in hand.
func (s *Store) Retire(ctx context.Context) error {
	s.jobs.retire.Do(func() { close(s.jobs.retiring) })
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.jobs.retired:
		return nil
	}
}
