// Package atomicfile writes the user's own files so that a crash or a full disk
// leaves the old content or the new, and never a part.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Replace sets the content of the file name, or of the file it links to. A file
// that exists keeps its mode and, where that is allowed, its owner; a new one
// gets perm.
func Replace(name string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	staged, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".*~")
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	if old, err := os.Stat(name); err == nil {
		perm = old.Mode().Perm()
		if st, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = staged.Chown(int(st.Uid), int(st.Gid)) // only root may give a file away
		}
	}
	_, err = staged.Write(data)
	if err = errors.Join(err, staged.Chmod(perm), staged.Sync(), staged.Close()); err == nil {
		err = os.Rename(staged.Name(), name)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, errors.Join(err, os.Remove(staged.Name())))
	}
	return nil
}
