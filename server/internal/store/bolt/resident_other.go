//go:build !linux

package bolt

// dropPages leaves the pages to the system.
func dropPages(uintptr, int64) {}
