// Package postgres is the store that several servers can share. The ledger is in SQL
// tables that users may query, and all other records are in one key-value table.
// Jobs go through the River queue, and signals through LISTEN and NOTIFY.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/internal/kv"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

const (
	// DefaultCapacity is how many nodes a server works on at once.
	DefaultCapacity = 50
	// MaxCapacity is the largest capacity allowed.
	MaxCapacity = river.QueueNumWorkersMax

	defaultConnections = 10
	defaultLease       = 12 * time.Second
	connectTimeout     = 5 * time.Second
)

// Options configure a Store.
type Options struct {
	// Account is the account's name or UUID.
	Account string
	// Capacity is how many node jobs Work runs at once. Zero means DefaultCapacity.
	Capacity int
	// Lease is how long a job stays with a server that has stopped responding, and how long
	// a transaction is retried while the database is unreachable. Zero means 12 seconds.
	Lease time.Duration
	Log   *slog.Logger
}

// Store implements store.Store.
type Store struct {
	kv.Signals

	pool    *pgxpool.Pool
	account uuid.UUID
	lease   time.Duration
	log     *slog.Logger
	writes  *kv.Committer
	jobs    *jobs
	fence   *Fence

	// Each transaction stores its serial number under the writer's id: see checkCommitted.
	writer uuid.UUID
	serial atomic.Int64

	closed        atomic.Bool
	stopListening context.CancelFunc
	listening     sync.WaitGroup
}

// IsURL reports whether a store's address is PostgreSQL's.
func IsURL(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// Open connects to a database and migrates its tables. A database of a newer format is
// refused and not changed.
func Open(ctx context.Context, url string, o Options) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	tlsByDefault, err := requireTLS(url, &config.ConnConfig.Config)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Store{pool: pool, account: ledgerrow.AccountID(o.Account), lease: cmp.Or(o.Lease, defaultLease), log: o.Log, writer: uuid.New()}
	s.writes = kv.NewCommitter(s.transact)
	if err := s.start(ctx, o); err != nil {
		pool.Close()
		failure := fault.Errorf("open the database %s on %s: %w", config.ConnConfig.Database, config.ConnConfig.Host, err)
		if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting && tlsByDefault {
			return nil, failure.Hint("beyond this machine, sslmode defaults to verify-full: name the database's CA with sslrootcert=FILE in the URL, or state another sslmode")
		}
		return nil, failure
	}
	return s, nil
}

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's error quotes the URL, and cannot find the password in a malformed one.
		return nil, fault.Errorf("the store's URL is malformed").
			Hint("it looks like postgres://user@host:5432/database?sslmode=verify-full")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	if params := config.ConnConfig.RuntimeParams; params["application_name"] == "" {
		params["application_name"] = "suild"
	}
	return config, nil
}

func (s *Store) start(ctx context.Context, o Options) (err error) {
	if err := migrate(ctx, s.pool); err != nil {
		return err
	}
	const addAccount = `INSERT INTO accounts (id, name) VALUES ($1, nullif($2, $1::uuid::text))
		ON CONFLICT (id) DO UPDATE SET name = coalesce(accounts.name, excluded.name)`
	if _, err := s.pool.Exec(ctx, addAccount, s.account, o.Account); err != nil {
		return err
	}
	if _, err := s.pool.Exec(ctx, `DELETE FROM suil_commits WHERE at < now() - interval '90 days'`); err != nil {
		return err
	}
	if s.jobs, err = newJobs(s, o.Capacity); err != nil {
		return err
	}
	listener, err := s.newListener(ctx)
	if err != nil {
		s.jobs.leases.pool.Close()
		return err
	}
	ctx, s.stopListening = context.WithCancel(context.WithoutCancel(ctx))
	s.listening.Go(func() { s.listen(ctx, listener) })
	return nil
}

// Account implements store.Store.
func (s *Store) Account() uuid.UUID { return s.account }

// Close implements store.Store.
func (s *Store) Close() error {
	s.closed.Store(true)
	s.stopListening()
	s.listening.Wait()
	s.jobs.leases.pool.Close()
	s.pool.Close()
	return nil
}
