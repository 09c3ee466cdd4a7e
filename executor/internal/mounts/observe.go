package mounts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Observe answers a MountProbe.
func Observe(ctx context.Context, probe *executorv1.MountProbe) (*executorv1.MountState, error) {
	table, err := read()
	if err != nil {
		return nil, err
	}
	path := resolve(table, probe.GetPath())
	mount, _ := holder(table, path)
	if mount.path != path {
		return &executorv1.MountState{}, nil
	}
	return &executorv1.MountState{
		Mount:      mount.message(),
		SameSource: sameSource(ctx, table, mount, probe.GetSource()),
	}, nil
}

// resolve follows the links in path, unless it is a mount point as it stands.
func resolve(table []entry, path string) string {
	if mount, _ := holder(table, path); mount.path == path {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// holder returns the visible mount that holds path, and where in its file system path is.
func holder(table []entry, path string) (mount entry, inside string) {
	for _, e := range table {
		rest, ok := strings.CutPrefix(path+"/", strings.TrimSuffix(e.path, "/")+"/")
		if ok && len(e.path) >= len(mount.path) {
			mount, inside = e, filepath.Join(e.root, rest)
		}
	}
	return mount, inside
}

// sameSource reports whether mounting source is what gives mount.
func sameSource(ctx context.Context, table []entry, mount entry, source string) bool {
	if strings.TrimSuffix(source, "/") == strings.TrimSuffix(mount.source, "/") {
		return true
	}
	if isTag(source) {
		device, _ := tool.Command("findfs", source).Output(ctx)
		source = strings.TrimSpace(string(device))
	}
	if !filepath.IsAbs(source) || strings.HasPrefix(source, "//") {
		return false
	}
	// A bind mount shows the device behind its source, which it may also cover.
	source = resolve(table, source)
	others := slices.DeleteFunc(slices.Clone(table), func(e entry) bool { return e.path == mount.path })
	if origin, inside := holder(others, source); origin.device == mount.device && inside == mount.root {
		return true
	}
	if strings.HasPrefix(source, "/dev/") {
		return source == resolve(table, mount.source) || deviceNumber(source) == mount.device
	}
	image, _ := os.ReadFile("/sys/dev/block/" + mount.device + "/loop/backing_file")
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
