package disk

import (
	"os"
	"path"
)

// closed reports whether other users cannot enter a directory, or one above it. A directory
// straight inside a temporary one does not count: it is closed whatever it holds.
func (o *Observer) closed(dir string) bool {
	closed, known := o.closedDirs[dir]
	if known || dir == "/" {
		return closed
	}
	parent := path.Dir(dir)
	closed = o.closed(parent) || modeOf(dir)&0o001 == 0 && modeOf(parent)&os.ModeSticky == 0
	o.closedDirs[dir] = closed
	return closed
}

// modeOf returns no permissions for what cannot be examined.
func modeOf(name string) os.FileMode {
	info, err := os.Stat(name)
	if err != nil {
		return 0
	}
	return info.Mode()
}
