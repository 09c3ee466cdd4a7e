package postgres

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// Queued statements are sent with the next query, or when there are this
	// many, or their values are this large.
	maxQueued, maxQueuedBytes = 256, 4 << 20
	// A scan fetches pages that grow from firstPage to lastPage records.
	firstPage, lastPage = 16, 1024
	// exchangeTimeout is how long to wait for the database to answer.
	exchangeTimeout = time.Minute
)

// tx implements kv.Tables and kv.Ledger on one transaction.
//
// A failed statement aborts the transaction. So the first error is kept, later reads
// return nothing, and outcome reports that error in place of whatever they caused.
type tx struct {
	ctx     context.Context
	conn    *pgxpool.Conn
	pg      pgx.Tx
	account uuid.UUID
	queued  pgx.Batch
	size    int // of the values queued
	err     error
}

func (s *Store) begin(ctx context.Context, options pgx.TxOptions) (*tx, error) {
	bounded, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	conn, err := s.pool.Acquire(bounded)
	if err != nil {
		return nil, connectionLost(err)
	}
	pg, err := conn.BeginTx(bounded, options)
	if err != nil {
		conn.Release()
		return nil, connectionLost(err)
	}
	return &tx{ctx: ctx, conn: conn, pg: pg, account: s.account}, nil
}

// rollback ends the transaction, unless it has been committed.
func (t *tx) rollback() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), connectTimeout)
	defer cancel()
	_ = t.pg.Rollback(ctx) // If it fails, the connection is closed, which does the same.
	t.conn.Release()
}

// outcome returns the transaction's error, or else that of the code that used it.
func (t *tx) outcome(err error) error {
	switch {
	case t.err == nil:
		return err
	case t.conn.Conn().IsClosed():
		return connectionLost(t.err)
	}
	return fmt.Errorf("the database: %w", t.err)
}

// queue adds a statement whose result nobody waits for.
func (t *tx) queue(sql string, args ...any) {
	if t.queued.Queue(sql, args...); t.queued.Len() >= maxQueued || t.size >= maxQueuedBytes {
		t.flush()
	}
}

// query sends the queued statements and then this one, and scans each row.
func (t *tx) query(sql string, args []any, scan func(pgx.Row) error) {
	t.queued.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := scan(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	t.flush()
}

func (t *tx) flush() {
	batch := t.queued
	t.queued, t.size = pgx.Batch{}, 0
	if t.err != nil || batch.Len() == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(t.ctx, exchangeTimeout)
	defer cancel()
	t.err = t.pg.SendBatch(ctx, &batch).Close()
}

func (t *tx) Get(table string, keys ...[]byte) [][]byte {
	values := make([][]byte, len(keys))
	const get = `SELECT wanted.n, value FROM unnest($3::bytea[]) WITH ORDINALITY AS wanted (key, n),
		LATERAL (SELECT value FROM suil_records WHERE account_id = $1 AND name = $2 AND key = wanted.key LIMIT 1) AS found`
	t.query(get, []any{t.account, table, keys}, func(row pgx.Row) error {
		n, value := 0, []byte{}
		if err := row.Scan(&n, &value); err != nil {
			return err
		}
		values[n-1] = value
		return nil
	})
	return values
}

func (t *tx) Has(table string, key []byte) (found bool) {
	const has = `SELECT true FROM suil_records WHERE account_id = $1 AND name = $2 AND key = $3`
	t.query(has, []any{t.account, table, key}, func(row pgx.Row) error { return row.Scan(&found) })
	return found
}

func (t *tx) Scan(table string, from, to []byte, backwards bool) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		from, to := append([]byte{}, from...), to
		for size := firstPage; ; size = min(4*size, lastPage) {
			page := t.page(table, from, to, backwards, size)
			for _, entry := range page {
				if !yield(entry.key, entry.value) {
					return
				}
			}
			if len(page) < size {
				return
			}
			if last := page[size-1].key; backwards {
				to = last
			} else {
				from = append(slices.Clip(last), 0)
			}
		}
	}
}

type entry struct{ key, value []byte }

func (t *tx) page(table string, from, to []byte, backwards bool, size int) (page []entry) {
	sql := `SELECT key, value FROM suil_records WHERE account_id = $1 AND name = $2 AND key >= $3`
	args := []any{t.account, table, from, size}
	if to != nil {
		sql, args = sql+` AND key < $5`, append(args, to)
	}
	if sql += ` ORDER BY key`; backwards {
		sql += ` DESC`
	}
	t.query(sql+` LIMIT $4`, args, func(row pgx.Row) error {
		var e entry
		err := row.Scan(&e.key, &e.value)
		page = append(page, e)
		return err
	})
	return page
}

func (t *tx) Put(table string, key, value []byte) error {
	if len(key) == 0 {
		return errors.New("a record needs a key")
	}
	t.size += len(value)
	// An update to the same value would still leave a dead row.
	const put = `INSERT INTO suil_records VALUES ($1, $2, $3, $4)
		ON CONFLICT (account_id, name, key) DO UPDATE SET value = excluded.value WHERE suil_records.value <> excluded.value`
	t.queue(put, t.account, table, key, value)
	return t.err
}

func (t *tx) Delete(table string, key []byte) error {
	t.queue(`DELETE FROM suil_records WHERE account_id = $1 AND name = $2 AND key = $3`, t.account, table, key)
	return t.err
}
