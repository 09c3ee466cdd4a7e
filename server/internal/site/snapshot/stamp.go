package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the coarsest resolution that a file system's timestamps are assumed to have.
const clockTick = 2 * time.Second

var errChanged = errors.New("the file has changed since the site was read; try again")

// stamp is the metadata that shows whether a file has changed, without reading it.
type stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Changed  int64  `json:"changed"` // unlike Modified, no program can set it back
}

func stampOf(st *unix.Stat_t) stamp { return stamp{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()} }

// settled reports whether the file is old enough that any further write will change its stamp.
func (s stamp) settled() bool { return time.Since(time.Unix(0, s.Changed)) > clockTick }

// stampedFile is a file on disk whose reads fail once its stamp has changed.
type stampedFile struct {
	file  *os.File
	stamp stamp
}

func openStamped(name string, want stamp) (Content, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	f := stampedFile{file, want}
	if _, err := f.checkUnchanged(0, nil); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

func (f stampedFile) Read(p []byte) (int, error) { return f.checkUnchanged(f.file.Read(p)) }

func (f stampedFile) ReadAt(p []byte, offset int64) (int, error) {
	return f.checkUnchanged(f.file.ReadAt(p, offset))
}

func (f stampedFile) Close() error { return f.file.Close() }

// checkUnchanged passes on the result of a read, unless the file has changed.
func (f stampedFile) checkUnchanged(n int, err error) (int, error) {
	var st unix.Stat_t
	if err := unix.Fstat(int(f.file.Fd()), &st); err != nil {
		return 0, &fs.PathError{Op: "stat", Path: f.file.Name(), Err: err}
	}
	if stampOf(&st) != f.stamp {
		return 0, &fs.PathError{Op: "read", Path: f.file.Name(), Err: errChanged}
	}
	return n, err
}
