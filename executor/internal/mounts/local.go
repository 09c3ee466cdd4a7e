package mounts

import "slices"

// Local returns a function for a walk down from the root, which reports whether
// its next step stays on the node's own disks or in its memory.
func Local() (func(path string) bool, error) {
	table, err := read()
	return local(table), err
}

// local takes an unknown type of file system for a network's.
func local(table []entry) func(path string) bool {
	types := []string{"bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "jfs", "overlay", "rootfs", "tmpfs", "ubifs", "xfs", "zfs"}
	remote := make(map[string]bool)
	for _, e := range table {
		remote[e.path] = !slices.Contains(types, e.fsType)
	}
	return func(path string) bool { return !remote["/"] && !remote[path] }
}
