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

	"github.com/google/uuid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/bolt"
)

// Backup writes a new file: a gzipped tar of the store in dir, and of those of
// its other files that exist.
func Backup(dir, path string, others ...string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	copied, whole := filepath.Join(scratch, storeFile), filepath.Join(scratch, "whole")
	if err := fill(copied, func(file *os.File) error { return snapshot(dir, file) }); err != nil {
		return err
	}
	members := []string{copied}
	for _, name := range others {
		if _, err := os.Stat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			members = append(members, filepath.Join(dir, name))
		}
	}
	if err := fill(whole, func(file *os.File) error { return pack(file, members) }); err != nil {
		return err
	}
	return os.Rename(whole, path)
}

// fill makes a private file, and returns once what write put there is durable.
func fill(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}

func pack(to io.Writer, paths []string) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, path := range paths {
		if err := addMember(archive, path); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func addMember(archive *tar.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: info.Name(), Size: info.Size(), Mode: 0o600, ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// Restore puts what Backup wrote into dir. It overwrites nothing, and puts
// nothing there unless the backup is whole.
func Restore(dir, path string, others ...string) error {
	names := append(slices.Clip(others), storeFile) // The store comes last, and completes the folder.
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

	if err := unpack(file, scratch, names); err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", path, err)
	}
	if err := check(filepath.Join(scratch, storeFile)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(scratch, name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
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
			return fmt.Errorf("it holds %q", header.Name)
		}
		err = fill(filepath.Join(dir, header.Name), func(file *os.File) error {
			_, err := io.Copy(file, archive)
			return err
		})
		if err != nil {
			return err
		}
	}
}

func check(path string) error {
	s, err := bolt.OpenToRead(path, uuid.Nil)
	if err != nil {
		return err
	}
	return errors.Join(s.Check(), s.Close())
}

// OpenIdle opens the store in dir to read it, or says who holds it.
func OpenIdle(dir string) (*bolt.Store, error) {
	folder := New(dir, uuid.Nil, nil)
	s, err := bolt.OpenToRead(folder.path(storeFile), uuid.Nil)
	if errors.Is(err, bolt.ErrLocked) {
		return nil, folder.inUse()
	}
	return s, err
}
