package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the coarsest step in which a file system's times are assumed to move.
const clockTick = 2 * time.Second

var errChanged = errors.New("the file has changed since the site was read; try again")

// stamp tells one state of a file from another without reading it.
type stamp struct {
	Inode    uint64 `json:"inode"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Changed  int64  `json:"changed"` // unlike Modified, no program can set it back
}

func stampOf(st *unix.Stat_t) stamp { return stamp{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()} }

// settled reports whether the next write is sure to give another stamp.
func (s stamp) settled() bool { return time.Since(time.Unix(0, s.Changed)) > clockTick }

// lstamp returns the type and the stamp of a file, without following a link.
func lstamp(name string) (fs.FileMode, stamp, error) {
	var st unix.Stat_t
	if err := unix.Lstat(name, &st); err != nil {
		return 0, stamp{}, err
	}
	mode := fs.ModeIrregular
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		mode = 0
	case unix.S_IFDIR:
		mode = fs.ModeDir
	case unix.S_IFLNK:
		mode = fs.ModeSymlink
	}
	return mode, stampOf(&st), nil
}

// stampedFile is a file on disk that yields bytes only while it keeps its stamp.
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
	if _, err := f.vouch(0, nil); err != nil {
		file.Close()
		return nil, err
	}
	return f, nil
}

func (f stampedFile) Read(p []byte) (int, error) { return f.vouch(f.file.Read(p)) }

func (f stampedFile) ReadAt(p []byte, offset int64) (int, error) {
	return f.vouch(f.file.ReadAt(p, offset))
}

func (f stampedFile) Close() error { return f.file.Close() }

// vouch passes on the result of a read, unless the file has changed.
func (f stampedFile) vouch(n int, err error) (int, error) {
	var st unix.Stat_t
	if err := unix.Fstat(int(f.file.Fd()), &st); err != nil {
		return 0, &fs.PathError{Op: "stat", Path: f.file.Name(), Err: err}
	}
	if stampOf(&st) != f.stamp {
		return 0, &fs.PathError{Op: "read", Path: f.file.Name(), Err: errChanged}
	}
	return n, err
}
