package service

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/guard"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func TestAWriteThatCannotBeFlushedKeepsItsUndo(t *testing.T) {
	if os.Geteuid() == 0 { // Root can read any directory.
		runtime.LockOSThread() // The thread ends with the test.
		const nobody = 65534
		if err := errors.Join(unix.Setfsgid(nobody), unix.Setfsuid(nobody)); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	path := dir + "/file"
	// Flushing has to open the directory for reading, and renaming does not.
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Chmod(dir, 0o300)); err != nil {
		t.Fatal(err)
	}
	content := &executorv1.FileContent{Data: []byte("new"), Sha256: fmt.Sprintf("%x", sha256.Sum256([]byte("new")))}
	op := &executorv1.Operation{Guarding: new(executorv1.Guarding), Kind: &executorv1.Operation_ChangePath{ChangePath: &executorv1.ChangePath{
		Path: path, Expect: &executorv1.Expectation{Type: executorv1.PathType_PATH_TYPE_FILE}, Becomes: &executorv1.ChangePath_File{File: content},
	}}}
	var journal guard.Journal
	_, err := (&stage{Service: &Service{}}).changePath(t.Context(), op, &journal, io.Discard)
	if got, _ := os.ReadFile(path); !isPartial(err) || string(got) != "new" {
		t.Errorf("the file has %q, and the error is %v", got, err)
	}

	if err := errors.Join(os.Chmod(dir, 0o700), journal.Undo(t.Context())); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != "old" {
		t.Errorf("after the undo, the file has %q", got)
	}
}
