package mounts

import (
	"path"
	"slices"
)

// Local returns a function that reports whether a path is on the node's own disks or
// in its memory. Call it on each folder from the root down: it only knows mount points.
func Local() (func(path string) bool, error) {
	table, err := Read()
	return table.Local(), err
}

// Local is like the function [Local]. It treats an unknown type of file system as a network file system.
func (t Table) Local() func(path string) bool {
	types := []string{"bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "jfs", "overlay", "rootfs", "tmpfs", "ubifs", "xfs", "zfs"}
	remote := make(map[string]bool)
	for _, e := range t {
		remote[e.Mountpoint] = !slices.Contains(types, e.FSType)
	}
	return func(path string) bool { return !remote["/"] && !remote[path] }
}

// LocalPoints returns the mount points that can be reached without entering a network file system.
func LocalPoints() (points []string) {
	table, _ := Read()
	isLocal := table.Local()
	for _, e := range table {
		dir := e.Mountpoint
		for dir != path.Dir(dir) && isLocal(dir) {
			dir = path.Dir(dir)
		}
		if isLocal(dir) {
			points = append(points, e.Mountpoint)
		}
	}
	return points
}
