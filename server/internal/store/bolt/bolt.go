// Package bolt is the store that needs no set-up: one bbolt file, which one process
// at a time can open. Each account has a bucket, which holds a bucket for each table.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"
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
	path       string
	isDamaged  atomic.Bool
	committed  atomic.Int64 // the id of the last transaction that this process wrote
	account    uuid.UUID
	touched    atomic.Int64 // bytes of large values used since pages were last released
	releasedAt atomic.Int64 // when that was, in Unix nanoseconds
	writes     *kv.Committer
	jobs       jobQueue
}

// Open opens the file at path for an account, and creates it if it is missing. A file
// that is damaged or of a newer format is refused and not changed. A copy is marked as restored.
func Open(path string, account uuid.UUID) (*Store, error) {
	if err := create(path); err != nil {
		return nil, fmt.Errorf("create the store %s: %w", path, err)
	}
	s, err := checkAndOpen(path, account)
	if err != nil {
		return nil, err
	}
	if err := s.upgrade(); err != nil {
		return nil, errors.Join(fmt.Errorf("upgrade the store %s: %w", path, err), s.Close())
	}
	if err := s.adopt(); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), s.Close())
	}
	return s, nil
}

// checkAndOpen opens a file for writing. Bbolt then reads more of it, so the check comes first.
func checkAndOpen(path string, account uuid.UUID) (*Store, error) {
	checked, err := openChecked(path, account, lockWait)
	if err != nil {
		return nil, err
	}
	if err := checked.Close(); err != nil {
		return nil, err
	}
	return openToWrite(path, account)
}

// openToWrite opens a file that has been checked, and removes what a killed [Compact] left.
func openToWrite(path string, account uuid.UUID) (*Store, error) {
	s, err := open(path, account, &bbolt.Options{Timeout: lockWait, FreelistType: bbolt.FreelistMapType})
	if err == nil {
		_ = os.Remove(path + compactSuffix) // If it is there and stays, it only takes space.
	}
	return s, err
}

// OpenToRead opens an existing file read-only, without waiting for its lock.
func OpenToRead(path string, account uuid.UUID) (*Store, error) {
	return openChecked(path, account, time.Nanosecond)
}

// create makes the file if it is missing. It appears whole or not at all, so an empty
// file is always damage.
func create(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	scratch := path + "." + uuid.NewString()
	defer os.Remove(scratch)
	db, err := bbolt.Open(scratch, 0o600, nil)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	if err := os.Link(scratch, path); !errors.Is(err, fs.ErrExist) { // Another process may have come first.
		return err
	}
	return nil
}

// openChecked opens a file read-only, and checks its pages and its format.
func openChecked(path string, account uuid.UUID, wait time.Duration) (*Store, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil, Damaged(path, errors.New("it is empty"))
	}
	s, err := open(path, account, &bbolt.Options{Timeout: wait, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	if err := s.checkFile(pagesAtOpen); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.view(checkFormat); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store %s: %w", path, err), s.Close())
	}
	return s, nil
}

func open(path string, account uuid.UUID, options *bbolt.Options) (*Store, error) {
	db, err := lockCurrent(path, *options)
	switch _, fromSystem := errors.AsType[syscall.Errno](err); {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case fromSystem:
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	case err != nil:
		return nil, Damaged(path, err)
	}
	s := &Store{db: db, path: path, account: account, jobs: jobQueue{added: make(chan struct{}, 1)}}
	s.writes = kv.NewCommitter(s.transact)
	return s, nil
}

// lockCurrent opens the file that path names once its lock is held. While this waits
// for the lock, [Compact] may put another file there, and writes to the first would be lost.
func lockCurrent(path string, options bbolt.Options) (*bbolt.DB, error) {
	openFile := options.OpenFile
	if openFile == nil {
		openFile = os.OpenFile
	}
	var file *os.File
	options.OpenFile = func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = openFile(name, flag, mode)
		return file, err
	}
	for {
		db, err := bbolt.Open(path, 0o600, &options)
		if err != nil {
			return nil, err
		}
		locked, lockedErr := file.Stat()
		named, namedErr := os.Stat(path)
		if err = errors.Join(lockedErr, namedErr); err == nil && os.SameFile(locked, named) {
			return db, nil
		}
		if err := errors.Join(err, db.Close()); err != nil {
			return nil, err
		}
	}
}

// Account implements store.Store.
func (s *Store) Account() uuid.UUID { return s.account }

// View implements store.Store.
func (s *Store) View(ctx context.Context, read func(store.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer s.releasePages()
	return s.view(func(bolt *bbolt.Tx) error {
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
	err := s.update(func(bolt *bbolt.Tx) error {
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

// Close implements store.Store. After damage the file stays open until the process
// ends, since bbolt may have panicked while it held a mutex that closing needs.
func (s *Store) Close() error {
	if s.isDamaged.Load() {
		return nil
	}
	return s.db.Close()
}
