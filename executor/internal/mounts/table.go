package mounts

import (
	"path"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// A Table is the mounts at one moment.
type Table []*mountinfo.Info

// Read returns the current table.
func Read() (Table, error) { return mountinfo.GetMounts(nil) }

// Aliases returns the other paths that bind mounts give to what is at a clean, absolute path.
func (t Table) Aliases(name string) (aliases []string) {
	holder, onDevice := t.holder(name)
	if holder.Mountpoint == "" {
		return nil
	}
	for _, m := range t {
		if rest, ok := below(m.Root, onDevice); ok && m != holder && m.Major == holder.Major && m.Minor == holder.Minor {
			aliases = append(aliases, path.Join(m.Mountpoint, rest))
		}
	}
	return aliases
}

// holder returns the visible mount that holds a path, and where in its file system the path is.
// In a chroot there may be none, and then the mount is empty.
func (t Table) holder(name string) (mount *mountinfo.Info, inside string) {
	mount = new(mountinfo.Info)
	for _, m := range t {
		if rest, ok := below(m.Mountpoint, name); ok && len(m.Mountpoint) >= len(mount.Mountpoint) {
			mount, inside = m, path.Join(m.Root, rest)
		}
	}
	return mount, inside
}

// below reports whether name is dir or inside it, and returns the rest.
func below(dir, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return rest, ok && (rest == "" || rest[0] == '/')
}
