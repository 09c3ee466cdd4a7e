// Package mounts reads the kernel's mount table. It never touches a mounted
// network file system, since a dead server would hang the call for good.
package mounts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// List returns all mounts, in the kernel's order.
func List() ([]*executorv1.Mount, error) {
	table, err := Read()
	list := make([]*executorv1.Mount, len(table))
	for i, mount := range table {
		list[i] = message(mount)
	}
	return list, err
}

func message(mount *mountinfo.Info) *executorv1.Mount {
	m := &executorv1.Mount{Path: []byte(mount.Mountpoint), Source: []byte(mount.Source), Type: []byte(mount.FSType)}
	for _, option := range options(mount) {
		m.Options = append(m.Options, []byte(option))
	}
	return m
}

// options returns the options of a mount, followed by those of its file system.
func options(mount *mountinfo.Info) []string {
	// The library decodes the kernel's escapes in paths, but not in options.
	escapes := strings.NewReplacer(`\011`, "\t", `\012`, "\n", `\040`, " ", `\054`, ",", `\075`, "=", `\134`, `\`)
	all := strings.Split(mount.Options, ",")
	for option := range strings.SplitSeq(mount.VFSOptions, ",") {
		switch {
		case option == "ro": // No mount of a read-only file system can write.
			all[0] = option
		case option != "rw" && !slices.Contains(all, option):
			all = append(all, escapes.Replace(option))
		}
	}
	return all
}

func device(mount *mountinfo.Info) string { return fmt.Sprintf("%d:%d", mount.Major, mount.Minor) }
