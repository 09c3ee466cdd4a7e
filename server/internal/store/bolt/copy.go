package bolt

import (
	"errors"
	"fmt"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/server/internal/store/internal/kv"
)

// Snapshot writes a consistent copy of the file, with all its accounts, while
// the store goes on being used.
func (s *Store) Snapshot(path string) error {
	return s.db.View(func(tx *bbolt.Tx) error { return tx.CopyFile(path, 0o600) })
}

// Check reads every page of the file, and reports damage.
func (s *Store) Check() error {
	return s.db.View(func(tx *bbolt.Tx) (first error) {
		for err := range tx.Check() {
			if first == nil {
				first = fmt.Errorf("the store is damaged: %w", err)
			}
		}
		return first
	})
}

// Accounts returns every account that has records in the file.
func (s *Store) Accounts() (accounts []uuid.UUID, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
			if account, err := uuid.ParseBytes(name); err == nil {
				accounts = append(accounts, account)
			}
			return nil
		})
	})
	return accounts, err
}

// Export runs transact, and gives it a function that copies all records of a
// transaction's account into that transaction. They stay valid until it returns.
func (s *Store) Export(transact func(copyTo func(*kv.Tx) error) error) error {
	return s.db.View(func(tx *bbolt.Tx) error {
		return transact(func(to *kv.Tx) error {
			bucket := tx.Bucket([]byte(to.Account().String()))
			if bucket == nil {
				return errors.New("the store has no such account")
			}
			from := s.newTx(tx, to.Account())
			return bucket.ForEachBucket(func(table []byte) error { return from.CopyTable(to, string(table)) })
		})
	})
}
