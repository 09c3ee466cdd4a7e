package statedir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

func TestBackupFailsIfTheServerDoesNotSendTheWholeStore(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		io.ErrUnexpectedEOF.Error(): func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "the first part")
		},
		"the disk is full": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "the disk is full", http.StatusInternalServerError)
		},
	} {
		dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
		folder := New(dir, uuid.New(), func(context.Context, store.Store) error { return nil })
		_, holdErr := folder.hold(t.Context())
		listener, err := listen(filepath.Join(dir, snapshotSocket))
		if err := errors.Join(holdErr, err); err != nil {
			t.Fatal(err)
		}
		go http.Serve(listener, answer) //nolint:errcheck // It ends when the listener is closed.

		if err := Backup(dir, backup); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Backup returned %v, want %q", err, want)
		}
		if _, err := os.Stat(backup); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: a backup was left: %v", want, err)
		}
		if err := errors.Join(listener.Close(), folder.Close()); err != nil {
			t.Error(err)
		}
	}
}

func TestBackupNamesAHolderThatOffersNoCopy(t *testing.T) {
	dir := t.TempDir()
	folder := New(dir, uuid.New(), func(context.Context, store.Store) error { return nil })
	if _, err := folder.hold(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	err := Backup(dir, filepath.Join(t.TempDir(), "backup"))
	if err == nil || !strings.Contains(err.Error(), fmt.Sprint("process ", os.Getpid())) || !strings.Contains(fault.HintOf(err), "another version") {
		t.Errorf("Backup returned %v", err)
	}
}

func TestAStoreThatItsServerHasLeftIsNotBackedUp(t *testing.T) {
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	useOwnStore := func() error {
		folder := New(dir, uuid.Nil, func(context.Context, store.Store) error { return nil })
		_, err := folder.hold(t.Context())
		return errors.Join(err, folder.Close())
	}
	ownErr := useOwnStore()
	if _, err := NewShared(dir, nil); errors.Join(ownErr, err) != nil {
		t.Fatal(ownErr, err)
	}
	for name, err := range map[string]error{"backup": Backup(dir, backup), "check": Check(dir)} {
		if err == nil || !strings.Contains(fault.Text(err), "pg_dump") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if err := MarkRestored(dir); err == nil || !strings.Contains(fault.Text(err), "add --store") {
		t.Errorf("restore: got %v", err)
	}
	if err := errors.Join(useOwnStore(), Backup(dir, backup)); err != nil {
		t.Errorf("after going back to store.db: %v", err)
	}
}
