//go:build !linux

package bolt

// dropPages does nothing outside Linux.
func dropPages(uintptr, int64) {}
