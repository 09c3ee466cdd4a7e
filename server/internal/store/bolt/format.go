package bolt

import (
	"errors"
	"log/slog"
	"strconv"

	"go.etcd.io/bbolt"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/store/internal/kv"
)

// format is the file's version. Raise it when an older build could misread or damage the file.
const format = 4

const (
	metaBucket = "meta"
	formatKey  = "format"
)

func checkFormat(tx *bbolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket))
	if meta == nil {
		if first, _ := tx.Cursor().First(); first != nil {
			return errors.New("it is another program's database")
		}
		return nil
	}
	found := string(meta.Get([]byte(formatKey)))
	if n, err := strconv.Atoi(found); err != nil || n > format {
		return fault.Errorf("it has format %s, and this version of Suil reads up to %d", found, format).Hint("upgrade Suil")
	}
	return nil
}

// formatOf returns the format of a file that has passed checkFormat, or 0 if it is new.
func formatOf(tx *bbolt.Tx) (n int) {
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		n, _ = strconv.Atoi(string(meta.Get([]byte(formatKey))))
	}
	return n
}

// stampFormat records that the file has this build's format.
func stampFormat(tx *bbolt.Tx) error {
	if formatOf(tx) == format {
		return nil
	}
	meta, err := tx.CreateBucketIfNotExists([]byte(metaBucket))
	if err != nil {
		return err
	}
	return meta.Put([]byte(formatKey), []byte(strconv.Itoa(format)))
}

// upgrade migrates a file of an older format. It is one transaction, so a process
// that is killed meanwhile leaves the file as it was. Later formats need no migration.
func (s *Store) upgrade() error {
	var found int
	if err := s.view(func(tx *bbolt.Tx) error { found = formatOf(tx); return nil }); err != nil || found != 1 {
		return err
	}
	return s.updateAccounts(func(t *kv.Tx) error { return t.UpgradeFormat1(t) })
}

// updateAccounts writes to every account, in one transaction.
func (s *Store) updateAccounts(write func(*kv.Tx) error) error {
	accounts, err := s.Accounts()
	if err != nil {
		return err
	}
	return s.update(func(tx *bbolt.Tx) error {
		for _, account := range accounts {
			if err := problem.Contain(slog.Default(), func() error { return write(s.newTx(tx, account)) }); err != nil {
				return err
			}
		}
		return stampFormat(tx)
	})
}
