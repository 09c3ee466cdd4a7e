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
	var holder *mountinfo.Info
	for _, m := range t {
		if _, ok := below(m.Mountpoint, name); ok && (holder == nil || len(m.Mountpoint) >= len(holder.Mountpoint)) {
			holder = m
		}
	}
	if holder == nil {
		return nil
	}
	rest, _ := below(holder.Mountpoint, name)
	onDevice := path.Join(holder.Root, rest)
	for _, m := range t {
		if rest, ok := below(m.Root, onDevice); ok && m != holder && m.Major == holder.Major && m.Minor == holder.Minor {
			aliases = append(aliases, path.Join(m.Mountpoint, rest))
		}
	}
	return aliases
}

// below reports whether name is dir or inside it, and returns the rest.
func below(dir, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return rest, ok && (rest == "" || rest[0] == '/')
}
