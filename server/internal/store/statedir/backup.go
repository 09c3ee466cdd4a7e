package statedir

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/bolt"
)

// Extras are the files of a state folder that a backup holds besides the store.
type Extras struct {
	// Names are those of the files, which need not exist.
	Names []string
	// Check verifies the files in a folder.
	Check func(dir string) error
}

// members returns the files of a backup. The store is last, so a folder that has been given it is complete.
func (e Extras) members() []string { return append(slices.Clip(e.Names), storeFile) }

// Backup writes a gzipped tar to path, which must not exist. It holds the store in dir, and those
// of the other named files of dir that exist. The store counts as restored however it is unpacked.
func Backup(dir, path string, others ...string) error {
	if err := requireStore(dir, ownTools); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	members, archive := filepath.Join(scratch, "members"), filepath.Join(scratch, "archive")
	if err := os.Mkdir(members, 0o700); err != nil {
		return err
	}
	if err := writeNew(filepath.Join(members, storeFile), func(file io.Writer) error { return snapshot(dir, file) }); err != nil {
		return err
	}
	if err := MarkRestored(members); err != nil {
		return err
	}
	for _, name := range others {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(members, name), data, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := writeNew(archive, func(file io.Writer) error { return pack(file, members) }); err != nil {
		return err
	}
	return os.Rename(archive, path)
}

// writeNew creates a file that only its owner can read, fills it with write, and syncs it.
func writeNew(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}

func pack(to io.Writer, dir string) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), compressed.Close())
}

// Restore unpacks a backup into dir. It never overwrites a file, and restores nothing
// if the backup is truncated or damaged.
func Restore(dir, path string, extras Extras) error {
	names := extras.members()
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fault.Errorf("%s has a %s already", dir, name).Hint("restore into a new folder")
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := create(dir); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, ".restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	if err := unpackAndCheck(file, scratch, extras); err != nil {
		return err
	}
	if err := MarkRestored(scratch); err != nil { // A backup that an older Suil made has no mark.
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// unpackAndCheck unpacks a backup into dir, and verifies its files.
func unpackAndCheck(backup *os.File, dir string, extras Extras) error {
	if err := unpack(backup, dir, extras.members()); err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", backup.Name(), err)
	}
	err := bolt.CheckFile(filepath.Join(dir, storeFile))
	if damage, ok := errors.AsType[*bolt.DamageError](err); ok {
		return fault.Errorf("the store in %s is damaged: %w", backup.Name(), damage.Reason).Hint("use an earlier backup")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not a whole backup: it has no %s", backup.Name(), storeFile)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", backup.Name(), err)
	}
	if err := extras.Check(dir); err != nil {
		return fault.Errorf("%s is damaged: %s", backup.Name(), err.Error()).
			Hint("use an earlier backup; or, since its store is whole, unpack it with tar and run `suild check` on the folder")
	}
	return nil
}

func unpack(from io.Reader, dir string, names []string) error {
	compressed, err := gzip.NewReader(from)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(compressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err := io.Copy(io.Discard, compressed) // The checksum comes last.
			return err
		} else if err != nil {
			return err
		}
		if !slices.Contains(names, header.Name) {
			return fmt.Errorf("it holds the unexpected file %q", header.Name)
		}
		err = writeNew(filepath.Join(dir, header.Name), func(file io.Writer) error {
			_, err := io.Copy(file, archive)
			return err
		})
		if err != nil {
			return err
		}
	}
}

// MarkRestored notes that the store in dir was put back to an earlier state. No process may hold it.
func MarkRestored(dir string) error {
	if err := requireStore(dir, "add --store with its URL"); err != nil {
		return err
	}
	err := bolt.MarkCopy(filepath.Join(dir, storeFile))
	if errors.Is(err, bolt.ErrLocked) {
		return inUse(dir).Hint("stop it first")
	}
	return err
}
