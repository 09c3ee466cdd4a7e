package mounts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/moby/sys/mountinfo"

	"suil.dev/suil/executor/internal/image"
	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Observe answers a MountProbe.
func Observe(ctx context.Context, probe *executorv1.MountProbe) (*executorv1.MountState, error) {
	if image.Active() { // What is mounted is the build host's doing.
		return &executorv1.MountState{}, nil
	}
	table, err := Read()
	if err != nil {
		return nil, err
	}
	path := resolve(table, probe.GetPath())
	mount, _ := table.holder(path)
	if mount.Mountpoint != path {
		return &executorv1.MountState{}, nil
	}
	return &executorv1.MountState{
		Mount:      message(mount),
		SameSource: sameSource(ctx, table, mount, probe.GetSource()),
	}, nil
}

// resolve follows the symbolic links in path, unless path is already a mount point.
func resolve(table Table, path string) string {
	if mount, _ := table.holder(path); mount.Mountpoint == path {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// sameSource reports whether source, as fstab would name it, is what is mounted.
func sameSource(ctx context.Context, table Table, mount *mountinfo.Info, source string) bool {
	if strings.TrimSuffix(source, "/") == strings.TrimSuffix(mount.Source, "/") {
		return true
	}
	if isTag(source) {
		found, _ := tool.Command("findfs", source).Output(ctx)
		source = strings.TrimSpace(string(found))
	}
	if !filepath.IsAbs(source) || strings.HasPrefix(source, "//") {
		return false
	}
	// For a bind mount the kernel lists the underlying device, not the source folder.
	// The mount may also hide its own source, so it is left out of the search.
	source = resolve(table, source)
	others := slices.DeleteFunc(slices.Clone(table), func(e *mountinfo.Info) bool { return e.Mountpoint == mount.Mountpoint })
	if origin, inside := others.holder(source); device(origin) == device(mount) && inside == mount.Root {
		return true
	}
	if strings.HasPrefix(source, "/dev/") {
		return source == resolve(table, mount.Source) || deviceNumber(source) == device(mount)
	}
	image, _ := os.ReadFile("/sys/dev/block/" + device(mount) + "/loop/backing_file")
	return source == strings.TrimSuffix(string(image), "\n")
}

func isTag(source string) bool {
	tag, _, _ := strings.Cut(source, "=")
	return slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag)
}

func deviceNumber(path string) string {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFBLK {
		return ""
	}
	return fmt.Sprintf("%d:%d", unix.Major(stat.Rdev), unix.Minor(stat.Rdev))
}
