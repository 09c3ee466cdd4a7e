package bolt

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"

	"suil.dev/suil/server/internal/store"
)

// wastefulStore returns the path of a closed store that is mostly free space.
func wastefulStore(t *testing.T) string {
	t.Helper()
	s := filledStore(t)
	for _, value := range []string{strings.Repeat("x", 4<<20), ""} {
		must(t, s.Update(t.Context(), func(tx store.Tx) error { return tx.PutHostKey("large", value) }))
	}
	must(t, s.Close())
	return s.path
}

func TestCompactKeepsEveryRecordAndTheFilesOwner(t *testing.T) {
	path := wastefulStore(t)
	must(t, os.Chmod(path, 0o640))
	if os.Getuid() == 0 {
		must(t, os.Chown(path, 4242, 4243))
	}
	owner := ownerOf(t, path)
	must(t, os.WriteFile(path+compactSuffix, []byte("what a killed process left"), 0o600))

	sizes, err := Compact(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if sizes.Before < 4<<20 || sizes.After > 256<<10 || info.Size() != sizes.After || info.Mode() != 0o640 || ownerOf(t, path) != owner {
		t.Errorf("the sizes are %v, and the file has %d bytes, mode %v and owner %v", sizes, info.Size(), info.Mode(), ownerOf(t, path))
	}
	s, err := Open(path, uuid.Nil)
	must(t, err)
	defer s.Close()
	must(t, s.View(t.Context(), func(r store.Reader) error {
		_, err := r.HostKey("large") // Its value is empty.
		return errors.Join(err, readKeys(r))
	}))
	must(t, s.Update(t.Context(), writeKeys))
}

func ownerOf(t *testing.T, path string) [2]uint32 {
	t.Helper()
	var about syscall.Stat_t
	must(t, syscall.Stat(path, &about))
	return [2]uint32{about.Uid, about.Gid}
}

func TestCompactLeavesAStoreThatIsInUseOrDamaged(t *testing.T) {
	s := filledStore(t)
	if _, err := Compact(s.path); !errors.Is(err, ErrLocked) {
		t.Errorf("compacting an open store returned %v", err)
	}
	must(t, s.Close())

	whole, err := os.ReadFile(s.path)
	must(t, err)
	page := bytes.Index(whole, []byte("host200")) / os.Getpagesize() * os.Getpagesize()
	clear(whole[page : page+os.Getpagesize()])
	must(t, os.WriteFile(s.path, whole, 0o600))
	_, err = Compact(s.path)
	wantDamage(t, "compacting", s.path, err)
	if after, _ := os.ReadFile(s.path); !bytes.Equal(after, whole) {
		t.Error("the damaged file was changed")
	}
}

// A process may open the old file, wait for the lock, and get it once the copy has taken the file's place.
func TestAFileThatWasReplacedWhileWaitingForItsLockIsNotUsed(t *testing.T) {
	path, compacted := wastefulStore(t), false
	s, err := open(path, uuid.Nil, &bbolt.Options{OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
		file, err := os.OpenFile(name, flag, mode)
		if !compacted {
			_, err := Compact(path)
			must(t, err)
		}
		compacted = true
		return file, err
	}})
	must(t, err)
	must(t, s.Update(t.Context(), func(tx store.Tx) error { return tx.PutHostKey("late", "key") }))
	must(t, s.Close())

	s, err = Open(path, uuid.Nil)
	must(t, err)
	defer s.Close()
	_, err = store.Get(t.Context(), s, func(r store.Reader) (string, error) { return r.HostKey("late") })
	must(t, err)
}
