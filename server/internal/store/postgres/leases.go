package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// renewals is how many times a lease is renewed within its length.
const renewals = 6

// leases recovers the jobs of dead servers. A server keeps renewing a row of suil_leases
// for each of its running jobs. Any server replaces a job whose row is older than the
// lease: it cancels the job, and enqueues a copy that is marked as abandoned. The copy
// has another id, so a server that was only slow cannot complete it.
//
// Only the database's clock is used, so the servers' clocks may differ.
type leases struct {
	pool    *pgxpool.Pool // of one connection, which nothing else uses
	client  *river.Client[pgx.Tx]
	account uuid.UUID
	length  time.Duration
	queues  []string // Abandoned jobs go to the first.
	log     *slog.Logger

	mu sync.Mutex
	// held has a timer for each job's id. It fires shortly before other servers may
	// replace the job, unless the lease is renewed.
	held map[int64]*time.Timer
}

// safe is how long a lease is certain to last, from the start of its renewal.
func (l *leases) safe() time.Duration { return l.length - l.length/renewals }

// hold keeps renewing a job's lease until release. If the lease runs out, lost is closed.
func (l *leases) hold(job int64) (lost <-chan struct{}, release func()) {
	expired := make(chan struct{})
	expiry := time.AfterFunc(l.safe(), sync.OnceFunc(func() { close(expired) }))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[job] = expiry
	return expired, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, job)
		expiry.Stop()
	}
}

// keep renews this server's leases and reclaims others' until ctx is done.
func (l *leases) keep(ctx context.Context) {
	ticker := time.NewTicker(l.length / renewals)
	defer ticker.Stop()
	reachableSince := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		bounded, cancel := context.WithTimeout(ctx, l.length/2)
		err := l.renew(bounded)
		// After a database outage every lease is old, so give live servers time to renew theirs.
		if err == nil && time.Since(reachableSince) > l.length/2 {
			err = l.reclaim(bounded)
		}
		cancel()
		if err != nil {
			reachableSince = time.Now()
		}
	}
}

func (l *leases) renew(ctx context.Context) error {
	began := time.Now()
	l.mu.Lock()
	held := maps.Clone(l.held)
	l.mu.Unlock()

	rows, _ := l.pool.Query(ctx, `INSERT INTO suil_leases (account_id, job) SELECT $1, unnest($2::bigint[])
		ON CONFLICT (job) DO UPDATE SET renewed_at = now() WHERE NOT suil_leases.replaced
		RETURNING job`, l.account, slices.Sorted(maps.Keys(held)))
	renewed, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return err
	}
	for _, job := range renewed {
		held[job].Reset(l.safe() - time.Since(began))
		delete(held, job)
	}
	for _, replaced := range held {
		replaced.Reset(0)
	}
	return nil
}

// reclaim replaces the running jobs whose leases have run out.
func (l *leases) reclaim(ctx context.Context) error {
	running, err := l.running(ctx)
	if err != nil {
		return err
	}
	ids := slices.AppendSeq([]int64{}, maps.Keys(running))
	slices.Sort(ids) // Servers lock rows in the same order.

	// A server may die before its first renewal, so a lease also begins when its job is first seen.
	if _, err := l.pool.Exec(ctx, `INSERT INTO suil_leases (account_id, job) SELECT $1, unnest($2::bigint[]) ON CONFLICT DO NOTHING`, l.account, ids); err != nil {
		return err
	}
	const expired = `SELECT job FROM suil_leases WHERE account_id = $1 AND renewed_at < now() - $3::interval`
	if _, err := l.pool.Exec(ctx, `DELETE FROM suil_leases WHERE job IN (`+expired+` AND job <> ALL($2) FOR UPDATE SKIP LOCKED)`, l.account, ids, l.length); err != nil {
		return err
	}
	var lost []int64
	err = l.transact(ctx, func(tx pgx.Tx) (err error) {
		rows, _ := tx.Query(ctx, `UPDATE suil_leases SET replaced = true
			WHERE job IN (`+expired+` AND job = ANY($2) AND NOT replaced FOR UPDATE SKIP LOCKED) RETURNING job`, l.account, ids, l.length)
		if lost, err = pgx.CollectRows(rows, pgx.RowTo[int64]); err != nil {
			return err
		}
		for _, id := range lost {
			if err := l.replace(ctx, tx, running[id]); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(lost) > 0 {
		l.log.WarnContext(ctx, "another server has stopped responding", "jobs_reclaimed", len(lost))
	}
	return err
}

// running returns the account's running jobs, by id.
func (l *leases) running(ctx context.Context) (map[int64]*rivertype.JobRow, error) {
	const pageSize = 1000
	jobs := map[int64]*rivertype.JobRow{}
	return jobs, l.transact(ctx, func(tx pgx.Tx) error {
		for params := river.NewJobListParams().Queues(l.queues...).States(rivertype.JobStateRunning).First(pageSize); ; {
			page, err := l.client.JobListTx(ctx, tx, params)
			if err != nil {
				return err
			}
			for _, job := range page.Jobs {
				jobs[job.ID] = job
			}
			if len(page.Jobs) < pageSize {
				return nil
			}
			params = params.After(page.LastCursor)
		}
	})
}

// replace enqueues an abandoned job's copy. River leaves a cancelled job running until
// its server answers, or its rescuer comes after an hour.
func (l *leases) replace(ctx context.Context, tx pgx.Tx, job *rivertype.JobRow) error {
	var args jobArgs
	if err := json.Unmarshal(job.EncodedArgs, &args); err != nil {
		return err
	}
	args.Abandoned = true
	if _, err := l.client.JobCancelTx(ctx, tx, job.ID); err != nil {
		return err
	}
	_, err := l.client.InsertTx(ctx, tx, args, &river.InsertOpts{Queue: l.queues[0]})
	return err
}

// transact runs a transaction that the database ends if this server freezes in it.
func (l *leases) transact(ctx context.Context, use func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, limitIdling, fmt.Sprint((l.length / 2).Milliseconds())); err != nil {
			return err
		}
		return use(tx)
	})
}
