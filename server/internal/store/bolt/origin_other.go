//go:build !linux

package bolt

// birth returns "", since other systems let a copy keep its original's time of creation.
func birth(string) string { return "" }
