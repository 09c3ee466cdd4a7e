package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// maxUnflushed bounds the descriptors that wait for Flush.
const maxUnflushed = 128

// inode identifies a directory.
type inode struct{ dev, ino uint64 }

// flushLater leaves it to Flush to make a directory's new entries durable. Flushing
// it after each file would take most of the time that writing small files takes.
func (d *Disk) flushLater(dir *entry) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	id := inode{dir.stat.Dev, dir.stat.Ino}
	if d.unflushed[id] != nil {
		return nil
	}
	if len(d.unflushed) == maxUnflushed {
		return dir.sync()
	}
	f, err := dir.open(unix.O_RDONLY)
	if err != nil {
		return err
	}
	if d.unflushed == nil {
		d.unflushed = make(map[inode]*os.File)
	}
	d.unflushed[id] = f
	return nil
}

// Flush makes the changes so far durable. Until then a power cut may bring back a
// file's old content, but never a part of the new.
func (d *Disk) Flush() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, dir := range d.unflushed {
		err = errors.Join(err, dir.Sync(), dir.Close())
	}
	clear(d.unflushed)
	return err
}
