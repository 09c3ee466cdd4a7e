package bolt

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// birth returns when a file was created, or "" if its file system does not say. An inode's
// number would not do: a new file may reuse it, and some file systems change it at each mount.
func birth(path string) string {
	var info unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &info); err != nil || info.Mask&unix.STATX_BTIME == 0 {
		return ""
	}
	return fmt.Sprintf("%d.%09d", info.Btime.Sec, info.Btime.Nsec)
}
