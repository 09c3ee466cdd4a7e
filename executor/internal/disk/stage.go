package disk

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// stagePrefix starts with a dot, so that `include dir/*` skips it.
const stagePrefix = ".suil-stage-"

// stagedName keeps the extension, by which some validators tell the format.
func stagedName(name string) string {
	return fmt.Sprintf("%s%s%.16s", stagePrefix, rand.Text(), path.Ext(name))
}

// stagedFile is new content beside the file it will replace. Where the file
// system allows, it has no name until it needs one, and so disappears if the executor dies.
type stagedFile struct {
	place    *place
	file     *os.File
	name     string
	sha256   string
	metadata metadata
}

// stage writes content durably, with its final metadata.
func (d *Disk) stage(p *place, content io.Reader, sha256 string, m metadata) (*stagedFile, error) {
	d.sweep(p.dir)
	s := &stagedFile{place: p, sha256: sha256, metadata: m}
	fd, err := unix.Openat(p.dir.fd, ".", unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EISDIR) {
		s.name = stagedName(p.name())
		fd, err = unix.Openat(p.dir.fd, s.name, unix.O_CREAT|unix.O_EXCL|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	}
	if err != nil {
		return nil, s.fail(err)
	}
	s.file = os.NewFile(uintptr(fd), p.found.path)
	if err := s.fill(content); err != nil {
		s.discard()
		return nil, s.fail(err)
	}
	return s, nil
}

func (s *stagedFile) fill(content io.Reader) error {
	sum, err := copyHashing(s.file, content)
	if err != nil {
		return err
	}
	if sum != s.sha256 {
		return errors.New("the content that arrived does not have the expected hash")
	}
	if err := s.metadata.apply(int(s.file.Fd())); err != nil {
		return err
	}
	return s.file.Sync()
}

// path gives the staged file a name, if it has none yet, and returns it.
func (s *stagedFile) path() (string, error) {
	if s.name == "" {
		name := stagedName(s.place.name())
		err := unix.Linkat(unix.AT_FDCWD, procPath(int(s.file.Fd())), s.place.dir.fd, name, unix.AT_SYMLINK_FOLLOW)
		if err != nil {
			return "", s.fail(err)
		}
		s.name = name
	}
	return path.Join(s.place.dir.path, s.name), nil
}

// install puts the staged file in its place. The caller must flush the directory.
func (s *stagedFile) install() (atomic bool, err error) {
	if _, err := s.path(); err != nil {
		return false, err
	}
	dir := s.place.dir
	err = unix.Renameat(dir.fd, s.name, dir.fd, s.place.name())
	if errors.Is(err, unix.EBUSY) && s.place.found.typ == typeFile {
		return false, s.installInPlace()
	} else if err != nil {
		return false, s.fail(err)
	}
	s.name, s.place.changed = "", true
	return true, nil
}

// installInPlace copies over a mount point, which no rename can replace. If
// that fails it puts the old content back.
func (s *stagedFile) installInPlace() error {
	target := s.place.found
	old, err := keepContent(target)
	if err != nil {
		return err
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := overwrite(target, s.file, s.sha256); err != nil {
		restoreErr := overwrite(target, bytes.NewReader(old), hashOf(old))
		now, readErr := keepContent(target)
		s.place.changed = readErr != nil || !bytes.Equal(now, old)
		return errors.Join(s.fail(err), restoreErr)
	}
	s.place.changed = true
	return target.fail("change", s.metadata.apply(target.fd))
}

// overwrite truncates last, so that the old content's blocks are still there
// if the disk fills up.
func overwrite(e *entry, content io.Reader, sha256 string) error {
	f, err := e.open(unix.O_RDWR)
	if err != nil {
		return err
	}
	defer f.Close()
	size, err := io.Copy(f, content)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Truncate(size), f.Sync()); err != nil {
		return err
	}
	sum, err := copyHashing(io.Discard, io.NewSectionReader(f, 0, size+1))
	if err == nil && sum != sha256 {
		err = errors.New("it reads back differently")
	}
	return err
}

// discard closes the staged file, and removes it unless it was installed.
func (s *stagedFile) discard() {
	_ = s.file.Close() // Sync has reported any error in writing.
	if s.name != "" {
		_ = unix.Unlinkat(s.place.dir.fd, s.name, 0) // The next sweep tries again.
	}
}

func (s *stagedFile) fail(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, unix.ENOSPC) {
		err = fmt.Errorf("%w (ENOSPC)", err)
	}
	return s.place.found.fail("write", err)
}

// sweep removes the staged files that a killed executor left in a directory. The next run retries the
// unfinished write, and so comes to the same directory. Errors are ignored, since a leftover file is
// no reason to fail.
func (d *Disk) sweep(dir *entry) {
	if _, swept := d.swept.LoadOrStore(dir.path, true); swept {
		return
	}
	names, _ := dir.names()
	for _, name := range names {
		if strings.HasPrefix(name, stagePrefix) {
			_ = unix.Unlinkat(dir.fd, name, 0)
		}
	}
}
