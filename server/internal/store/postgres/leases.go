package postgres

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// renewals is how many times a lease is renewed within its length.
const renewals = 6

// leases recovers the jobs of dead servers. A server keeps updating attempted_at of
// its running jobs, and any server requeues a job whose attempted_at is older than
// the lease. Only the database's clock is used, so the servers' clocks may differ.
type leases struct {
	pool   *pgxpool.Pool
	length time.Duration
	queues []string // Abandoned jobs go to the first.
	log    *slog.Logger

	mu   sync.Mutex
	held map[*lease]bool
}

type lease struct {
	job     int64
	attempt int
	// expiry fires shortly before other servers may take the job, unless it is renewed.
	expiry *time.Timer
}

// safe is how long a lease is certain to last, from the start of its renewal.
func (l *leases) safe() time.Duration { return l.length - l.length/renewals }

// hold keeps renewing a job's lease until release. If the lease runs out, lost is closed.
func (l *leases) hold(job int64, attempt int) (lost <-chan struct{}, release func()) {
	expired := make(chan struct{})
	held := &lease{job: job, attempt: attempt, expiry: time.AfterFunc(l.safe(), sync.OnceFunc(func() { close(expired) }))}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[held] = true
	return expired, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, held)
		held.expiry.Stop()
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
	held := slices.Collect(maps.Keys(l.held))
	l.mu.Unlock()

	ids, attempts := make([]int64, len(held)), make([]int, len(held))
	for i, lease := range held {
		ids[i], attempts[i] = lease.job, lease.attempt
	}
	rows, _ := l.pool.Query(ctx, `UPDATE river_job SET attempted_at = now()
		FROM unnest($1::bigint[], $2::int[]) WITH ORDINALITY AS held (id, attempt, n)
		WHERE river_job.id = held.id AND river_job.attempt = held.attempt AND state = 'running'
		RETURNING held.n`, ids, attempts)
	renewed, err := pgx.CollectRows(rows, pgx.RowTo[int])
	if err != nil {
		return err
	}
	for _, n := range renewed {
		held[n-1].expiry.Reset(l.safe() - time.Since(began))
	}
	return nil
}

func (l *leases) reclaim(ctx context.Context) error {
	tag, err := l.pool.Exec(ctx, `UPDATE river_job
		SET state = 'available', queue = $1, scheduled_at = now(), max_attempts = greatest(max_attempts, attempt + 1)
		WHERE state = 'running' AND queue = ANY($2) AND attempted_at < now() - $3::interval`, l.queues[0], l.queues, l.length)
	if n := tag.RowsAffected(); n > 0 {
		l.log.WarnContext(ctx, "another server has stopped responding", "jobs_reclaimed", n)
	}
	return err
}
