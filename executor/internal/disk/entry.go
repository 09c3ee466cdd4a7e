package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	typeAbsent    = executorv1.PathType_PATH_TYPE_UNSPECIFIED
	typeFile      = executorv1.PathType_PATH_TYPE_FILE
	typeDirectory = executorv1.PathType_PATH_TYPE_DIRECTORY
	typeSymlink   = executorv1.PathType_PATH_TYPE_SYMLINK
	typeSpecial   = executorv1.PathType_PATH_TYPE_SPECIAL

	modeBits = 0o7777
)

// entry is what was found at a path, which may be nothing. It holds an O_PATH descriptor, so it refers
// to the same file even if the name is later replaced.
type entry struct {
	path string
	typ  executorv1.PathType
	fd   int
	stat unix.Stat_t
}

func openEntry(dirfd int, name, fullPath string) (*entry, error) {
	e := &entry{path: fullPath}
	fd, err := unix.Openat(dirfd, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		return e, nil
	} else if err != nil {
		return nil, e.fail("open", err)
	}
	if err := unix.Fstat(fd, &e.stat); err != nil {
		return nil, errors.Join(e.fail("stat", err), unix.Close(fd))
	}
	e.fd = fd
	switch e.stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		e.typ = typeFile
	case unix.S_IFDIR:
		e.typ = typeDirectory
	case unix.S_IFLNK:
		e.typ = typeSymlink
	default:
		e.typ = typeSpecial
	}
	return e, nil
}

// child returns an entry of a directory, without following a link.
func (e *entry) child(name string) (*entry, error) {
	if e.typ != typeDirectory {
		return &entry{path: path.Join(e.path, name)}, nil
	}
	return openEntry(e.fd, name, path.Join(e.path, name))
}

func (e *entry) close() {
	if e.typ != typeAbsent {
		_ = unix.Close(e.fd) // Nothing is written through an O_PATH descriptor.
	}
}

// procPath returns a path for a descriptor, for system calls that take only paths.
func procPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func (e *entry) open(flags int) (*os.File, error) {
	fd, err := unix.Open(procPath(e.fd), flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, e.fail("open", err)
	}
	return os.NewFile(uintptr(fd), e.path), nil
}

// read returns a file's content, unless it is longer than limit.
func (e *entry) read(limit int64) (content []byte, whole bool, err error) {
	if e.stat.Size > limit {
		return nil, false, nil
	}
	f, err := e.open(unix.O_RDONLY)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	// The size is only a hint: files in /proc say 0, and any may grow.
	content, err = io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil || int64(len(content)) > limit {
		return nil, false, err
	}
	return content, true, nil
}

// readPart returns size bytes of a file from an offset, or fewer at its end.
func (e *entry) readPart(offset, size int64) ([]byte, error) {
	f, err := e.open(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	part := make([]byte, size)
	n, err := f.ReadAt(part, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return part[:n], err
}

func (e *entry) target() (string, error) {
	buf := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(e.fd, "", buf)
	if err != nil {
		return "", e.fail("read link", err)
	}
	return string(buf[:n]), nil
}

func (e *entry) names() ([]string, error) {
	f, err := e.open(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

func (e *entry) sync() error {
	f, err := e.open(unix.O_RDONLY)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// isMountPoint reports whether e, an entry of dir, is the root of a mount.
func (e *entry) isMountPoint(dir *entry) bool {
	var x unix.Statx_t
	err := unix.Statx(e.fd, "", unix.AT_EMPTY_PATH, 0, &x)
	if err == nil && x.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return x.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
	}
	return e.stat.Dev != dir.stat.Dev // The best that Linux before 5.8 can tell.
}

// fail adds e's path to an error. It returns nil for nil.
func (e *entry) fail(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: e.path, Err: err}
}

// Now returns the earliest change time that a file can still get. The kernel
// stamps files by a coarse clock, which lags behind the usual one.
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // Every Linux has that clock.
	return now.Nano()
}
