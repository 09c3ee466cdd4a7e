// Package bolt is the store that needs no set-up: one bbolt file, which one process
// at a time can open. Each account has a bucket, which holds a bucket for each table.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/internal/kv"
)

const (
	// lockWait is long enough for a process that only reads the file to finish.
	lockWait = 500 * time.Millisecond
)

// ErrLocked means that another process holds the file.
var ErrLocked = errors.New("the store is in use")

// Store implements store.Store.
type Store struct {
	kv.Signals

	db         *bbolt.DB
	account    uuid.UUID
	touched    atomic.Int64 // bytes of large values used since pages were last released
	releasedAt atomic.Int64 // when that was, in Unix nanoseconds
	writes     *kv.Committer
	jobs       jobQueue
}

// Open opens the file at path for an account, and creates it if it is missing. A file
// of a newer format is refused and not changed.
func Open(path string, account uuid.UUID) (*Store, error) {
	return open(path, account, &bbolt.Options{Timeout: lockWait, FreelistType: bbolt.FreelistMapType})
}

// OpenToRead opens an existing file read-only, without waiting for its lock.
func OpenToRead(path string, account uuid.UUID) (*Store, error) {
	return open(path, account, &bbolt.Options{Timeout: time.Nanosecond, ReadOnly: true})
}

func open(path string, account uuid.UUID, options *bbolt.Options) (*Store, error) {
	db, err := bbolt.Open(path, 0o600, options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	if err := db.View(checkFormat); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), db.Close())
	}
	s := &Store{db: db, account: account, jobs: jobQueue{added: make(chan struct{}, 1)}}
	s.writes = kv.NewCommitter(s.transact)
	if !options.ReadOnly {
		if err := s.upgrade(); err != nil {
			return nil, errors.Join(fmt.Errorf("upgrade the store %s: %w", path, err), db.Close())
		}
	}
	return s, nil
}

// Account implements store.Store.
func (s *Store) Account() uuid.UUID { return s.account }

// View implements store.Store.
func (s *Store) View(ctx context.Context, read func(store.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer s.releasePages()
	return s.db.View(func(bolt *bbolt.Tx) error {
		return read(s.newTx(bolt, s.account))
	})
}

// Update implements store.Store.
func (s *Store) Update(ctx context.Context, write func(store.Tx) error) error {
	return s.writes.Update(ctx, write)
}

func (s *Store) transact(write func(*kv.Tx) error) error {
	defer s.releasePages()
	var written *kv.Tx
	err := s.db.Update(func(bolt *bbolt.Tx) error {
		written = s.newTx(bolt, s.account)
		if err := write(written); err != nil {
			return err
		}
		return stampFormat(bolt)
	})
	if err == nil {
		s.Send(written.Topics...)
		s.jobs.add(written.Jobs...)
	}
	return err
}

// Close implements store.Store.
func (s *Store) Close() error { return s.db.Close() }
