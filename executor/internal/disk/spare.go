package disk

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/mounts"
)

// undoName is the directory, at the top of a file system, that holds its spares.
const undoName = ".suil-undo"

// spare is an entry that can be renamed into a place, which takes no free space. It lies
// out of the way, since programs read all of a configuration directory. It holds no
// descriptor, which would keep its file system from being unmounted.
type spare struct {
	path string
	ino  uint64
}

// A maker makes a spare in a directory.
type maker func(dirfd int, name string) error

// isSpare reports whether a name is one that listings leave out.
func isSpare(name string) bool { return strings.HasPrefix(name, undoName) }

func (d *Disk) spareName(p *place) string {
	return fmt.Sprintf("%d.%s%d.%.50s", os.Getpid(), namespaceTag(), d.spares.Add(1), p.name())
}

// namespaceTag names the PID namespace, outside which a process's ID says nothing.
func namespaceTag() string {
	var namespace unix.Stat_t
	_ = unix.Stat("/proc/self/ns/pid", &namespace) // Without it, all are taken to share one.
	return fmt.Sprintf("%d.", namespace.Ino)
}

// setAside makes a spare for a place, in the highest directory that allows it. It returns nil if none does.
func (d *Disk) setAside(p *place, create maker) *spare {
	name, top := d.spareName(p), "/"
	for part := range strings.SplitSeq(strings.TrimSuffix(p.dir.path, "/"), "/") {
		top = path.Join(top, part)
		if dir := openUndoDir(top, p.dir.stat.Dev); dir != nil {
			s := makeSpare(dir, name, create)
			dir.close()
			if s != nil {
				return s
			}
			removeUndoDir(dir.path)
		}
	}
	return nil
}

// setBeside makes a spare next to its place, for a disk too full to take a directory.
func (d *Disk) setBeside(p *place, create maker) *spare {
	return makeSpare(p.dir, undoName+"."+d.spareName(p), create)
}

func makeSpare(dir *entry, name string, create maker) *spare {
	var made unix.Stat_t
	if create(dir.fd, name) != nil || unix.Fstatat(dir.fd, name, &made, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return nil
	}
	return &spare{path: path.Join(dir.path, name), ino: made.Ino}
}

// openUndoDir returns the directory for spares in top, or nil if that is on
// another device, or open to anyone else.
func openUndoDir(top string, dev uint64) *entry {
	p, err := locate(path.Join(top, undoName), 0)
	if err != nil {
		return nil
	}
	defer p.close()
	if p.dir.typ != typeDirectory || p.dir.stat.Dev != dev {
		return nil
	}
	_ = unix.Mkdirat(p.dir.fd, undoName, 0o700) // What is there afterwards decides.
	dir, err := p.dir.child(undoName)
	if err != nil {
		return nil
	}
	if !dir.isPrivateDir() {
		dir.close()
		return nil
	}
	return dir
}

func (e *entry) isPrivateDir() bool {
	return e.typ == typeDirectory && int(e.stat.Uid) == os.Geteuid() && e.stat.Mode&0o077 == 0
}

// removeUndoDir removes a directory for spares if it is empty.
func removeUndoDir(dir string) {
	if path.Base(dir) != undoName {
		return
	}
	if p, err := locate(dir, 0); err == nil {
		_ = unix.Unlinkat(p.dir.fd, undoName, unix.AT_REMOVEDIR)
		p.close()
	}
}

// use calls f with the spare's place, unless someone has replaced it.
func (s *spare) use(f func(*place) error) error {
	p, err := locate(s.path, 0)
	if err != nil {
		return err
	}
	defer removeUndoDir(path.Dir(s.path))
	defer p.close()
	if p.found.typ == typeAbsent || p.found.stat.Ino != s.ino {
		return errors.New("it is gone")
	}
	return f(p)
}

func (s *spare) moveTo(to *place) error {
	err := s.use(func(from *place) error { return unix.Renameat(from.dir.fd, from.name(), to.dir.fd, to.name()) })
	if err != nil {
		return to.found.fail("restore", fmt.Errorf("from %s: %w", s.path, err))
	}
	s.discard() // A rename between two names of one file leaves both.
	return to.dir.sync()
}

// discard ignores errors, which leave the spare to SweepSpares.
func (s *spare) discard() { _ = s.use(unlink) }

func unlink(p *place) error {
	if p.found.typ == typeDirectory {
		return unix.Unlinkat(p.dir.fd, p.name(), unix.AT_REMOVEDIR)
	}
	return unix.Unlinkat(p.dir.fd, p.name(), 0)
}

// SweepSpares removes the spares that a killed executor left. A leftover is no reason to fail.
func SweepSpares() {
	for _, top := range mounts.LocalPoints() {
		if p, err := locate(path.Join(top, undoName), 0); err == nil {
			if p.found.isPrivateDir() {
				sweepSpares(p.found)
			}
			p.close()
		}
	}
}

// isLeftOver reports whether a spare's executor has gone. A container and its host see each other's file
// systems, but share neither process IDs nor the node's lock. So only age tells of the other's spares.
func isLeftOver(dir *entry, name string) bool {
	owner, rest, _ := strings.Cut(name, ".")
	pid, err := strconv.Atoi(owner)
	if err != nil {
		return false
	}
	if strings.HasPrefix(rest, namespaceTag()) {
		return pid == os.Getpid() || unix.Kill(pid, 0) != nil
	}
	var stat unix.Stat_t
	return unix.Fstatat(dir.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && time.Since(time.Unix(stat.Ctim.Unix())) > 24*time.Hour
}

func sweepSpares(dir *entry) {
	names, _ := dir.names()
	for _, name := range names {
		if !isLeftOver(dir, name) {
			continue
		}
		if unix.Unlinkat(dir.fd, name, 0) != nil {
			_ = unix.Unlinkat(dir.fd, name, unix.AT_REMOVEDIR)
		}
	}
	removeUndoDir(dir.path)
}
