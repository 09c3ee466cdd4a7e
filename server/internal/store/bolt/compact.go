package bolt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/uuid"
	"go.etcd.io/bbolt"
)

const (
	// compactSuffix names the copy that Compact writes beside a store.
	compactSuffix = ".compact"
	// compactBatch is how many bytes it copies in one transaction.
	compactBatch = 16 << 20
)

// Sizes are those of a store's file, in bytes.
type Sizes struct{ Before, After int64 }

// Compact replaces the file at path by a copy that has no free space. The file is only read
// until the copy is whole, checked and durable, so a process that is killed loses nothing.
// A store that is damaged, or in use, is refused.
func Compact(path string) (sizes Sizes, err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return sizes, err
	}
	if err := CheckFile(path); err != nil {
		return sizes, err
	}
	s, err := openToWrite(path, uuid.Nil) // For its lock, which is held until the copy is in place.
	if err != nil {
		return sizes, err
	}
	defer s.Close()
	old, err := os.Stat(path)
	if err != nil {
		return sizes, err
	}
	scratch := path + compactSuffix
	size, err := s.copyCompactly(scratch)
	if err == nil {
		err = finishCopy(scratch, size, old)
	}
	if err != nil {
		_ = os.Remove(scratch) // Or else the next Open does.
		return sizes, fmt.Errorf("compact the store %s, which is unchanged: %w", path, err)
	}
	// Nobody may write to the copy until its name is durable.
	copied, err := OpenToRead(scratch, uuid.Nil)
	if err != nil {
		return sizes, err
	}
	defer copied.Close()
	if err := os.Rename(scratch, path); err != nil {
		return sizes, err
	}
	return Sizes{old.Size(), size}, syncFolder(filepath.Dir(path))
}

// copyCompactly writes the store's records to a new file, and returns how many of its bytes they take.
func (s *Store) copyCompactly(path string) (size int64, _ error) {
	origin, err := s.origin()
	if err != nil {
		return 0, err
	}
	to, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, PageSize: s.db.Info().PageSize, OpenFile: openNew})
	if err != nil {
		return 0, err
	}
	if err = bbolt.Compact(to, s.db, compactBatch); err == nil && !s.isCopy(origin) {
		err = to.Update(func(tx *bbolt.Tx) error { return putOrigin(tx, birth(path)) }) // It takes the original's place.
	}
	if err == nil {
		err = to.View(func(tx *bbolt.Tx) error { size = tx.Size(); return nil })
	}
	return size, errors.Join(err, to.Close())
}

func openNew(path string, flag int, mode os.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag|os.O_EXCL, mode)
}

// finishCopy cuts off the room that bbolt adds in advance, and verifies the copy. It keeps the
// owner and mode of the old file, since root may compact the store of a service's user.
func finishCopy(path string, size int64, old os.FileInfo) error {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		err = file.Chown(int(owner.Uid), int(owner.Gid))
	}
	if err := errors.Join(err, file.Chmod(old.Mode().Perm()), file.Truncate(size), file.Sync(), file.Close()); err != nil {
		return err
	}
	err = CheckFile(path)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		return fmt.Errorf("the copy is damaged: %w", damage.Reason)
	}
	return err
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
