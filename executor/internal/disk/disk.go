// Package disk observes and changes what is at a path.
//
// It runs as root in directories that users own, so it reaches everything by file descriptor, and
// follows a user's symbolic link only to files that this user owns. New content is staged beside its
// target and renamed into place, so a crash leaves the old content or the new.
package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Disk is a node's file systems. The zero value is ready, and safe for
// concurrent use.
type Disk struct {
	mu        sync.Mutex
	hashes    map[version]string
	unflushed map[inode]*os.File
	// swept holds the directories already cleared of stale staged files.
	swept sync.Map
	// spares counts the spares made, to name them.
	spares atomic.Uint64
}

// version identifies one state of a file's content.
type version struct {
	dev, ino uint64
	size     int64
	ctime    unix.Timespec
}

// A hash is cached only for a large file, and only once its ctime is old enough that a later write
// must change it.
const (
	minRemembered = 1 << 20
	clockSlack    = 2 * time.Second
)

// hash returns the hash of a regular file.
func (d *Disk) hash(e *entry) (string, error) {
	v := version{dev: e.stat.Dev, ino: e.stat.Ino, size: e.stat.Size, ctime: e.stat.Ctim}
	settled := time.Since(time.Unix(v.ctime.Unix())) > clockSlack
	d.mu.Lock()
	defer d.mu.Unlock()
	if sum, ok := d.hashes[v]; ok {
		return sum, nil
	}

	f, err := e.open(unix.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum, err := copyHashing(io.Discard, f)
	if err == nil && settled && v.size >= minRemembered {
		if d.hashes == nil {
			d.hashes = make(map[version]string)
		}
		d.hashes[v] = sum
	}
	return sum, err
}

type copyBuffer [32 << 10]byte

// copyBuffers saves a run of many small files from allocating a buffer for each.
var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

func copyHashing(dst io.Writer, src io.Reader) (string, error) {
	h := sha256.New()
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	// A file's own WriteTo would make another buffer.
	_, err := io.CopyBuffer(io.MultiWriter(dst, h), struct{ io.Reader }{src}, buffer[:])
	return hex.EncodeToString(h.Sum(nil)), err
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
