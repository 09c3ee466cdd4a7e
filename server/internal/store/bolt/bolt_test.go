package bolt_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/testkit/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Database {
		t.Helper()
		path := filepath.Join(t.TempDir(), "store.db")
		return func(account uuid.UUID) (store.Store, error) { return bolt.Open(path, account) }
	})
}

func TestFileThatIsNotOursIsRefusedUntouched(t *testing.T) {
	for bucket, want := range map[string]string{"meta": "format 999", "other": "another program's"} {
		path := filepath.Join(t.TempDir(), "store.db")
		db, err := bbolt.Open(path, 0o600, nil)
		if err != nil {
			t.Fatal(err)
		}
		err = db.Update(func(tx *bbolt.Tx) error {
			b, err := tx.CreateBucket([]byte(bucket))
			if err != nil {
				return err
			}
			return b.Put([]byte("format"), []byte("999"))
		})
		before, readErr := os.ReadFile(path)
		if err := errors.Join(err, readErr, db.Close()); err != nil {
			t.Fatal(err)
		}

		if _, err := bolt.Open(path, uuid.New()); err == nil || !strings.Contains(fault.Text(err), want) {
			t.Errorf("Open returned %v, want %q", err, want)
		}
		if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
			t.Errorf("the file was changed (%v)", err)
		}
	}
}
