package postgres

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"suil.dev/suil/server/internal/store"
)

// stepWorkers is how many jobs a server runs at once to compile or advance runs.
const stepWorkers = 50

// jobArgs is a store.Job as River keeps it.
type jobArgs struct {
	Job       store.JobKind `json:"job"`
	Run       string        `json:"run"`
	Node      string        `json:"node,omitempty"`
	NotBefore time.Time     `json:"not_before,omitzero"`
	Abandoned bool          `json:"abandoned,omitempty"`
}

func (jobArgs) Kind() string { return "suil" }

// jobs is an account's two queues. Node jobs have their own, so that a large fleet
// cannot keep a run from being compiled or advanced.
type jobs struct {
	river.WorkerDefaults[jobArgs]

	client               *river.Client[pgx.Tx]
	nodeQueue, stepQueue string
	leases               *leases
	handle               func(store.Job) // set before the client starts

	interrupted <-chan struct{} // is closed when the context of Work ends

	stopping context.Context // is done once stop has been called
	stop     context.CancelFunc
	stopped  chan struct{} // is closed when Work returns
}

func newJobs(s *Store, capacity int) (j *jobs, err error) {
	j = &jobs{nodeQueue: s.label() + "_nodes", stepQueue: s.label() + "_steps", stopped: make(chan struct{})}
	j.stopping, j.stop = context.WithCancel(context.Background())
	workers := river.NewWorkers()
	river.AddWorker(workers, j)
	j.client, err = river.NewClient(riverpgxv5.New(s.pool), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			j.nodeQueue: {MaxWorkers: cmp.Or(capacity, DefaultCapacity)},
			j.stepQueue: {MaxWorkers: stepWorkers},
		},
		JobTimeout:                  -1, // Each phase of a node has its own deadline. River then never takes a running job for stuck.
		FetchCooldown:               5 * time.Millisecond,
		FetchPollInterval:           500 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Hour,
		// River would log a database outage at every poll. The store logs it once.
		Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	config := s.pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	j.leases = &leases{pool: pool, client: j.client, account: s.account, length: s.lease, queues: []string{j.stepQueue, j.nodeQueue}, log: s.log, held: map[int64]*time.Timer{}}
	return j, nil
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
	lost, release := j.leases.hold(job.ID)
	defer release()
	j.handle(store.Job{Kind: args.Job, Run: args.Run, Node: args.Node, NotBefore: args.NotBefore, Abandoned: args.Abandoned || job.Attempt > 1, Lost: lost})
	select {
	case <-j.interrupted: // The job may not have recorded its end, so another server must look.
		return errors.New("the server was stopped")
	default:
		return nil
	}
}

// Work implements store.Store. It may be called once.
func (s *Store) Work(ctx context.Context, handle func(store.Job)) {
	j := s.jobs
	defer close(j.stopped)
	defer context.AfterFunc(ctx, j.stop)()
	j.handle, j.interrupted = handle, ctx.Done()

	// Running jobs are not cancelled with ctx, and keep their leases until they end.
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	defer renewing.Wait()
	defer cancel()
	renewing.Go(func() { j.leases.keep(working) })

	_, err := backoff.Retry(j.stopping, func() (struct{}, error) { return struct{}{}, j.client.Start(working) },
		backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(forever),
		backoff.WithNotify(func(err error, _ time.Duration) { s.log.ErrorContext(ctx, "cannot take jobs", "error", err) }))
	if err == nil {
		<-j.stopping.Done()
		_ = j.client.Stop(working) // It fails only if its context ends.
	}
}

// Drain makes Work leave further jobs to the other servers, and waits for the running ones.
func (s *Store) Drain(ctx context.Context) error {
	s.jobs.stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.jobs.stopped:
		return nil
	}
}
