package bolt

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/internal/fault"
)

// pagesAtOpen is how many pages are checked when a file is opened: all of a store of
// up to 32 MiB. Damage deeper in a larger one is found by the transaction that meets it.
const pagesAtOpen = 8192

// DamageError says that a store's file cannot be used.
type DamageError struct {
	Path   string
	Reason error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("the store %s is damaged: %s", e.Path, e.Reason)
}

// Damaged returns a [DamageError] with the hint that says what to do.
func Damaged(path string, reason error) error {
	return fault.Precondition.Errorf("%w", &DamageError{path, reason}).Hint("%s", RestoreHint(filepath.Dir(path)))
}

// RestoreHint says how to replace the state folder dir.
func RestoreHint(dir string) string {
	return fmt.Sprintf("move the folder away, and run `suild restore BACKUP --state %s`; with no backup, Suil starts an empty store once the folder is gone", dir)
}

// CheckFile is [Store.Check] for a file that is not open.
func CheckFile(path string) error {
	s, err := OpenToRead(path, uuid.Nil)
	if err != nil {
		return err
	}
	return errors.Join(s.Check(), s.Close())
}

// Check reads every page and record of a store that was opened to read, and reports damage.
func (s *Store) Check() error {
	if err := s.checkFile(math.MaxUint64); err != nil {
		return err
	}
	accounts, err := s.Accounts()
	if err != nil {
		return err
	}
	return s.view(func(tx *bbolt.Tx) (first error) {
		for err := range tx.Check() {
			first = cmp.Or(first, Damaged(s.path, err))
		}
		for _, account := range accounts {
			if first == nil {
				first = s.checkRecords(tx, account)
			}
		}
		return first
	})
}

func (s *Store) checkRecords(tx *bbolt.Tx, account uuid.UUID) error {
	records := s.newTx(tx, account)
	bucket := tx.Bucket([]byte(account.String()))
	if bucket == nil {
		return Damaged(s.path, fmt.Errorf("the name of its account %s is garbled", account))
	}
	if err := bucket.ForEachBucket(func(table []byte) error { return records.CheckTable(string(table)) }); err != nil {
		return Damaged(s.path, err)
	}
	return nil
}

// checkFile checks up to limit pages of a store that was opened to read.
func (s *Store) checkFile(limit uint64) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := checkPages(file, uint64(info.Size()), uint64(s.db.Info().PageSize), limit); err != nil {
		return Damaged(s.path, err)
	}
	return nil
}

// damage returns the damage that a transaction has met, if any. The store then
// refuses every transaction, so that the file stays as it is.
func (s *Store) damage() error {
	if s.isDamaged.Load() {
		return fault.Precondition.Errorf("%w", &DamageError{s.path, errors.New("a page of it cannot be read, or it was overwritten while in use")}).
			Hint("if it was overwritten, start Suil again; otherwise %s", RestoreHint(filepath.Dir(s.path)))
	}
	return nil
}

// unlessOverwritten runs a transaction, unless an older copy was written over the open file. It must be called before that begins.
func (s *Store) unlessOverwritten(run func(*bbolt.Tx) error) func(*bbolt.Tx) error {
	committed := s.committed.Load()
	return func(tx *bbolt.Tx) error {
		if id := int64(tx.ID()); id < committed || tx.Writable() && id == committed {
			s.isDamaged.Store(true)
			return s.damage()
		}
		return run(tx)
	}
}

// guard runs calls of bbolt, which panics at a bad page.
func (s *Store) guard(call func()) {
	defer func() {
		if recover() != nil {
			s.isDamaged.Store(true)
		}
	}()
	call()
}

// view runs a read-only transaction. A panic of read is a bug and is passed on, unless
// it is a memory fault, as when the file is cut short while it is mapped.
func (s *Store) view(read func(*bbolt.Tx) error) (err error) {
	if err := s.damage(); err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		p := recover()
		if _, isFault := p.(interface{ Addr() uintptr }); isFault {
			s.isDamaged.Store(true)
		} else if p != nil && !s.isDamaged.Load() {
			panic(p)
		}
		err = cmp.Or(s.damage(), err)
	}()
	return s.db.View(s.unlessOverwritten(read))
}

// update runs a transaction that writes. Write must contain its own panics.
func (s *Store) update(write func(*bbolt.Tx) error) (err error) {
	if err := s.damage(); err != nil {
		return err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	committed := false
	s.guard(func() {
		err = s.db.Update(s.unlessOverwritten(func(tx *bbolt.Tx) error {
			id := int64(tx.ID())
			tx.OnCommit(func() { s.committed.Store(id) })
			err := write(tx)
			return cmp.Or(s.damage(), err)
		}))
		committed = err == nil
	})
	if committed {
		return nil
	}
	return cmp.Or(s.damage(), err)
}
