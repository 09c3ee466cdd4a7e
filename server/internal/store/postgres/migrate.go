package postgres

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/internal/kv"
)

// migrations take a database from each format to the next, in the order of their
// names. One that was released is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

const (
	// migrationLock is the advisory lock that lets one server migrate at a time. It is "suil" in ASCII.
	migrationLock = 0x7375696c
	oldestServer  = 150000
)

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	// The lock is taken on a separate connection, so that closing it always releases the lock.
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	var version int
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int FROM pg_advisory_lock($1)`, migrationLock).Scan(&version)
	if err != nil {
		return err
	}
	if version < oldestServer {
		return fmt.Errorf("it is PostgreSQL %d, and Suil needs %d or later", version/10000, oldestServer/10000)
	}
	if err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return migrateOwn(ctx, tx) }); err != nil {
		return err
	}
	river, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = river.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func migrateOwn(ctx context.Context, tx pgx.Tx) error {
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	const create = `CREATE TABLE IF NOT EXISTS suil_format (version integer PRIMARY KEY, reached_at timestamptz NOT NULL DEFAULT now())`
	if _, err := tx.Exec(ctx, create); err != nil {
		return err
	}
	var format int
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM suil_format`).Scan(&format); err != nil {
		return err
	}
	if format > len(steps) {
		return fault.Errorf("it has format %d, and this version of Suil reads up to %d", format, len(steps)).Hint("upgrade Suil")
	}
	found := format
	for _, step := range steps[format:] {
		format++
		script, err := migrations.ReadFile(step)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, string(script)); err != nil {
			return fmt.Errorf("migrate to format %d: %w", format, err)
		}
		if _, err := tx.Exec(ctx, `INSERT INTO suil_format (version) VALUES ($1)`, format); err != nil {
			return err
		}
	}
	if found == 1 { // This comes last, since today's code needs today's tables.
		if err := updateAccounts(ctx, tx, func(t *kv.Tx) error { return t.UpgradeFormat1(t) }); err != nil {
			return fmt.Errorf("migrate the records of format 1: %w", err)
		}
	}
	moved, err := tx.Exec(ctx, `UPDATE suil_origin SET table_oid = tableoid WHERE table_oid <> tableoid`)
	if err != nil || moved.RowsAffected() == 0 {
		return err
	}
	return updateAccounts(ctx, tx, (*kv.Tx).MarkRestored)
}

// updateAccounts writes to every account, each under its lock.
func updateAccounts(ctx context.Context, pg pgx.Tx, write func(*kv.Tx) error) error {
	rows, _ := pg.Query(ctx, `SELECT id FROM accounts ORDER BY id`) // CollectRows reports the error.
	accounts, err := pgx.CollectRows(rows, pgx.RowTo[uuid.UUID])
	if err != nil {
		return err
	}
	for _, account := range accounts {
		t := &tx{ctx: ctx, pg: pg, account: account}
		t.queue(lockAccount, lockID(account))
		err := write(kv.NewTx(account, t, t))
		if t.flush(); t.err != nil || err != nil {
			return cmp.Or(t.err, err)
		}
	}
	return nil
}

// MarkRestored notes, for every account, that the database was put back to an earlier
// state. The servers that are running find that at their [Fence].
func (s *Store) MarkRestored(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.pool, func(pg pgx.Tx) error { return updateAccounts(ctx, pg, (*kv.Tx).MarkRestored) })
}
