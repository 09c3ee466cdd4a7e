package bolt

import (
	"errors"
	"io"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/server/internal/store/internal/kv"
)

// Snapshot writes a consistent copy of the file, with all its accounts. The store stays usable meanwhile.
func (s *Store) Snapshot(to io.Writer) error {
	return s.view(func(tx *bbolt.Tx) error {
		_, err := tx.WriteTo(to)
		return err
	})
}

// MarkRestored notes, for every account, that the file was restored from a backup.
func (s *Store) MarkRestored() error { return s.updateAccounts((*kv.Tx).MarkRestored) }

// Accounts returns every account that has records in the file.
func (s *Store) Accounts() (accounts []uuid.UUID, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(name []byte, _ *bbolt.Bucket) error {
			if account, err := uuid.ParseBytes(name); err == nil {
				accounts = append(accounts, account)
			}
			return nil
		})
	})
	return accounts, err
}

// Export copies one account to another database: from.Export(postgresStore.Import).
// Transact must call copyTo with a transaction of that account, and commit before it
// returns, since the copied values are valid only until then.
func (s *Store) Export(transact func(copyTo func(*kv.Tx) error) error) error {
	return s.view(func(tx *bbolt.Tx) error {
		return transact(func(to *kv.Tx) error {
			bucket := tx.Bucket([]byte(to.Account().String()))
			if bucket == nil {
				return errors.New("the store has no such account")
			}
			from := s.newTx(tx, to.Account())
			err := bucket.ForEachBucket(func(table []byte) error { return from.CopyTable(to, string(table)) })
			if err == nil && formatOf(tx) == 1 {
				err = to.UpgradeFormat1(from)
			}
			if err == nil && s.isCopy(originOf(tx)) {
				err = to.MarkRestored()
			}
			return err
		})
	})
}
