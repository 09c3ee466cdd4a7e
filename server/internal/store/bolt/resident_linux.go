package bolt

import "golang.org/x/sys/unix"

// dropPages unmaps the pages of a shared, read-only mapping until their next
// use. It is only advice, so a failure changes nothing.
func dropPages(address uintptr, size int64) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, address, uintptr(size), unix.MADV_DONTNEED)
}
