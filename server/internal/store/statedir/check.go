package statedir

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/bolt"
)

// Check verifies the store in dir. If a server holds it, a temporary copy is verified.
func Check(dir string) error {
	if err := requireStore(dir, ownTools); err != nil {
		return err
	}
	path := filepath.Join(dir, storeFile)
	if err := bolt.CheckFile(path); !errors.Is(err, bolt.ErrLocked) {
		return err
	}
	scratch, err := os.MkdirTemp("", "suil-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	copied := filepath.Join(scratch, storeFile)
	if err := writeNew(copied, func(file io.Writer) error { return snapshot(dir, file) }); err != nil {
		return err
	}
	err = bolt.CheckFile(copied)
	if damage, ok := errors.AsType[*bolt.DamageError](err); ok {
		return bolt.Damaged(path, damage.Reason)
	}
	return err
}

// CheckFile verifies a backup, or a copy of a store.
func CheckFile(path string, extras Extras) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	const gzipMagic = "\x1f\x8b"
	start := make([]byte, len(gzipMagic))
	if _, err := file.ReadAt(start, 0); err != nil || !bytes.Equal(start, []byte(gzipMagic)) {
		return checkCopy(path)
	}
	scratch, err := os.MkdirTemp("", "suil-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return unpackAndCheck(file, scratch, extras)
}

// checkCopy verifies a store's file, whose folder need not be a state folder.
func checkCopy(path string) error {
	err := bolt.CheckFile(path)
	if damage, ok := errors.AsType[*bolt.DamageError](err); ok {
		return fault.Errorf("%s is neither a whole backup nor a whole store: %w", path, damage.Reason).Hint("use an earlier backup")
	}
	if errors.Is(err, bolt.ErrLocked) {
		return fault.Unavailable.Errorf("%s is in use", path).Hint("`suild check --state %s` verifies a store that is served", filepath.Dir(path))
	}
	return err
}
