package statedir

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"suil.dev/suil/server/internal/store/bolt"
)

// Check verifies the store in dir. If a server holds it, a temporary copy is verified.
func Check(dir string) error {
	if err := refuseLostStore(dir); err != nil {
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

// CheckFile verifies a backup, which may hold the other named files, or a copy of a store.
func CheckFile(path string, others ...string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	const gzipMagic = "\x1f\x8b"
	start := make([]byte, len(gzipMagic))
	if _, err := file.ReadAt(start, 0); err != nil || !bytes.Equal(start, []byte(gzipMagic)) {
		return bolt.CheckFile(path)
	}
	scratch, err := os.MkdirTemp("", "suil-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return unpackAndCheck(file, scratch, append([]string{storeFile}, others...))
}
