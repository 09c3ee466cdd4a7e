package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/internal/kv"
)

const (
	retryPause = 200 * time.Millisecond
	forever    = 0 // as a time limit for retries
)

// errConnectionLost means that the connection ended, and the transaction with it.
var errConnectionLost = fault.Unavailable.Errorf("the database is unreachable")

// connectionLost only quotes the cause. If it wrapped it, a timeout in the driver
// could be mistaken for the caller's own deadline.
func connectionLost(cause error) error { return fmt.Errorf("%w: %s", errConnectionLost, cause.Error()) }

// View implements store.Store. It retries only until the transaction has begun,
// since read may have side effects.
func (s *Store) View(ctx context.Context, read func(store.Reader) error) error {
	t, err := retry(ctx, s, s.lease, func() (*tx, error) {
		return s.begin(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer t.rollback()
	s.fence.guard(t)
	err = t.outcome(read(kv.NewTx(s.account, t, t)))
	if errors.Is(err, errConnectionLost) {
		return cmp.Or(ctx.Err(), err)
	}
	return err
}

// Update implements store.Store.
func (s *Store) Update(ctx context.Context, write func(store.Tx) error) error {
	return s.writes.Update(ctx, write)
}

// Import fills an account that has no records yet, in one transaction. It must
// not be called during an Update.
func (s *Store) Import(copyTo func(*kv.Tx) error) error {
	return s.transact(func(to *kv.Tx) error {
		// Writers wait for this transaction's lock, so the answer stays true.
		const ask = `SELECT EXISTS (SELECT FROM suil_records WHERE account_id = $1)`
		var used bool
		if err := s.pool.QueryRow(context.Background(), ask, s.account).Scan(&used); err != nil {
			return err
		}
		if used {
			return errors.New("the database already holds records of the account")
		}
		return copyTo(to)
	})
}

// transact runs write under the account's lock, and commits.
func (s *Store) transact(write func(*kv.Tx) error) error {
	ctx := context.Background() // The transaction is shared by many callers.
	_, err := retry(ctx, s, s.lease, func() (struct{}, error) { return struct{}{}, s.transactOnce(ctx, write) })
	return err
}

func (s *Store) transactOnce(ctx context.Context, write func(*kv.Tx) error) error {
	t, err := s.begin(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return err
	}
	defer t.rollback()

	// A server that freezes while it holds the lock must not block the others for ever.
	t.queue(limitIdling, fmt.Sprint(s.lease.Milliseconds()))
	t.queue(lockAccount, lockID(s.account))
	s.fence.guard(t)
	serial := s.serial.Add(1)
	t.queue(`INSERT INTO suil_commits VALUES ($1, $2) ON CONFLICT (writer) DO UPDATE SET serial = $2, at = now()`, s.writer, serial)
	t.flush()
	if err := t.outcome(nil); err != nil {
		return err
	}

	written := kv.NewTx(s.account, t, t)
	if err := t.outcome(write(written)); err != nil {
		return err
	}
	s.notify(t, written.Topics)
	s.jobs.insert(t, written.Jobs)
	t.flush()
	if err := t.outcome(nil); err != nil {
		return err
	}
	t.err = t.pg.Commit(ctx)
	if err := t.outcome(nil); !errors.Is(err, errConnectionLost) {
		return err
	}
	// The commit got no answer. Keep asking whether it took effect: a caller that did not
	// know would repeat the write.
	committed, err := retry(ctx, s, forever, func() (bool, error) { return s.checkCommitted(ctx, serial) })
	if err != nil {
		return errors.New("the store was closed before the database confirmed a commit")
	}
	if !committed {
		return connectionLost(t.err)
	}
	return nil
}

// limitIdling makes the database end a transaction that is idle for some milliseconds.
const limitIdling = `SELECT set_config('idle_in_transaction_session_timeout', $1, true)`

// lockAccount waits until no other transaction of the account is writing.
const lockAccount = `SELECT pg_advisory_xact_lock($1)`

func lockID(account uuid.UUID) int64 { return int64(binary.BigEndian.Uint64(account[8:])) }

// checkCommitted reports whether this server's transaction with that serial number
// committed. PostgreSQL's own transaction id cannot tell: it may be reused after a crash.
func (s *Store) checkCommitted(ctx context.Context, serial int64) (committed bool, _ error) {
	t, err := s.begin(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return false, err
	}
	defer t.rollback()
	t.queue(lockAccount, lockID(s.account))
	t.query(`SELECT EXISTS (SELECT FROM suil_commits WHERE writer = $1 AND serial = $2)`, []any{s.writer, serial},
		func(row pgx.Row) error { return row.Scan(&committed) })
	if t.err != nil {
		return false, connectionLost(t.err) // Whatever failed, the question must be asked again.
	}
	return committed, nil
}

// retry calls try again while the database is unreachable. It gives up after limit,
// or when ctx is done or the store is closed.
func retry[T any](ctx context.Context, s *Store, limit time.Duration, try func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		result, err := try()
		if !errors.Is(err, errConnectionLost) || s.closed.Load() {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(retryPause)), backoff.WithMaxElapsedTime(limit))
}
