package bolt_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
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

func TestAPanicInAnUpdateGoesToTheLogAndWritesNothing(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	s, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()

	err = s.Update(t.Context(), func(tx store.Tx) error { panic(tx.PutHostKey("a", "key")) })
	if !errors.Is(err, problem.ErrBug) || !strings.Contains(log.String(), "bolt_test.go") {
		t.Errorf("Update returned %v, and logged %s", err, &log)
	}
	if err := s.Update(t.Context(), func(tx store.Tx) error { _, err := tx.HostKey("a"); return err }); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("reading what it wrote returned %v", err)
	}
}
