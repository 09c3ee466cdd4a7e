package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/internal/kv"
)

const retryPause = 200 * time.Millisecond

// ErrNotEmpty means that Import found records of the account.
var ErrNotEmpty = errors.New("the database already holds records of the account")

// lostError says that the connection ended, and with it the transaction.
type lostError struct{ error }

// View implements store.Store. Its transaction is repeated on another
// connection only if it had not begun, since read may have effects.
func (s *Store) View(ctx context.Context, read func(store.Reader) error) error {
	var t *tx
	err := s.persist(ctx, func() (err error) {
		t, err = s.begin(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
		return err
	})
	if err != nil {
		return err
	}
	defer t.rollback()
	err = t.outcome(read(kv.NewTx(s.account, t, t)))
	if lost, ok := errors.AsType[lostError](err); ok {
		return unavailable(ctx, lost)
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
		// Writers wait for this transaction's lock, so the answer holds.
		const ask = `SELECT EXISTS (SELECT FROM suil_records WHERE account_id = $1)`
		var used bool
		if err := s.pool.QueryRow(context.Background(), ask, s.account).Scan(&used); err != nil {
			return err
		}
		if used {
			return ErrNotEmpty
		}
		return copyTo(to)
	})
}

// transact runs write under the account's lock, and commits.
func (s *Store) transact(write func(*kv.Tx) error) error {
	ctx := context.Background() // The transaction is shared by many callers.
	return s.persist(ctx, func() error { return s.transactOnce(ctx, write) })
}

func (s *Store) transactOnce(ctx context.Context, write func(*kv.Tx) error) error {
	t, err := s.begin(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return err
	}
	defer t.rollback()

	// A server that freezes while it holds the lock must not hold up the others for ever.
	t.queue(`SELECT set_config('idle_in_transaction_session_timeout', $1, true)`, fmt.Sprint(s.lease.Milliseconds()))
	t.queue(takeTurn, s.turn())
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
	err = t.outcome(nil)
	if _, lost := errors.AsType[lostError](err); lost {
		return s.fate(ctx, serial, err)
	}
	return err
}

// takeTurn waits until no other transaction of the account is writing.
const takeTurn = `SELECT pg_advisory_xact_lock($1)`

func (s *Store) turn() int64 { return int64(binary.BigEndian.Uint64(s.account[8:])) }

// fate finds out what became of a transaction whose commit had no answer. It
// returns nil if it committed, and lost if it did not. It does not give up,
// since a caller that cannot know would repeat a write that took effect.
//
// The transaction's own id would not tell: after a crash, another may be given it.
func (s *Store) fate(ctx context.Context, serial int64, lost error) error {
	for ; !s.closed.Load(); time.Sleep(retryPause) {
		t, err := s.begin(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
		if err != nil {
			continue
		}
		fate := lost
		t.queue(takeTurn, s.turn())
		t.query(`SELECT FROM suil_commits WHERE writer = $1 AND serial = $2`, []any{s.writer, serial}, func(pgx.Row) error {
			fate = nil
			return nil
		})
		if t.rollback(); t.err == nil {
			return fate
		}
	}
	return errors.New("the store was closed before the database confirmed a commit")
}

// persist repeats try while the database is away, for one lease at most.
func (s *Store) persist(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(s.lease); ; time.Sleep(retryPause) {
		err := try()
		lost, ok := errors.AsType[lostError](err)
		if !ok {
			return err
		}
		if ctx.Err() != nil || s.closed.Load() || time.Now().After(deadline) {
			return unavailable(ctx, lost)
		}
	}
}

func unavailable(ctx context.Context, lost lostError) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fault.Unavailable.Errorf("the database is out of reach: %v", lost.error)
}
