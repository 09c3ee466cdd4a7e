package kind

import (
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// mountOptions is a list of options, of which later ones win.
type mountOptions []string

// A mountFlag is an option that every file system has, and that the kernel always shows.
type mountFlag struct {
	name             string
	setBy, clearedBy []string
}

var mountFlags = []mountFlag{
	{"ro", nil, []string{"rw"}},
	{"nosuid", []string{"user", "users", "owner", "group"}, []string{"suid"}},
	{"nodev", []string{"user", "users", "owner", "group"}, []string{"dev"}},
	{"noexec", []string{"user", "users"}, []string{"exec"}},
	{"noatime", nil, []string{"atime", "relatime", "strictatime"}},
	{"nosymfollow", nil, []string{"symfollow"}},
}

func splitOptions(text string) mountOptions { return strings.Split(text, ",") }

func liveOptions(live *executorv1.Mount) mountOptions {
	var options mountOptions
	for _, option := range live.GetOptions() {
		options = append(options, string(option))
	}
	return options
}

func (o mountOptions) has(option string) bool { return slices.Contains(o, option) }
func (o mountOptions) binds() bool            { return o.has("bind") || o.has("rbind") }

// flag reports whether the options set a flag, and whether they mention it at all.
func (o mountOptions) flag(f mountFlag) (set, mentioned bool) {
	for _, option := range slices.Backward(o) {
		if set := option == f.name || slices.Contains(f.setBy, option); set || slices.Contains(f.clearedBy, option) {
			return set, true
		}
	}
	return false, false
}

// unmet returns the name of an option that a live mount lacks, or "". It goes by what the kernel
// shows, which hides, renames or renegotiates many options that are specific to a file system.
func (o mountOptions) unmet(live mountOptions, fsType string) string {
	// The kernel gives these mounts flags that nobody asked for.
	imposed := o.binds() || strings.HasPrefix(fsType, "fuse") || slices.Contains([]string{"iso9660", "squashfs", "erofs", "udf"}, fsType)
	for _, f := range mountFlags {
		if set, mentioned := o.flag(f); set != live.has(f.name) && (mentioned || !imposed) {
			return f.name
		}
	}
	for _, name := range []string{"sync", "dirsync", "nodiratime", "lazytime"} {
		if o.has(name) && !live.has(name) {
			return name
		}
	}
	if fsType == "tmpfs" {
		live = append(splitOptions(tmpfsDefaults), live...)
	}
	for _, v := range mountValues {
		if want, have := o.value(v.name), live.value(v.name); want != "" && have != "" && !v.same(want, have) {
			return v.name
		}
	}
	return ""
}

// strict drops the options that let mount(8) succeed with nothing mounted.
func (o mountOptions) strict() mountOptions {
	return slices.DeleteFunc(slices.Clone(o), func(option string) bool { return option == "nofail" || option == "bg" })
}

// shallow returns options that bind no mounts below the source.
func (o mountOptions) shallow() mountOptions {
	options := slices.Clone(o)
	if i := slices.Index(options, "rbind"); i >= 0 {
		options[i] = "bind"
	}
	return options
}

// remount returns the options for mount(8) that apply o to a live mount. It spells out
// the defaults, since a flag that is not mentioned may be left as it is.
func (o mountOptions) remount() mountOptions {
	options := mountOptions{"remount"}
	if !o.binds() {
		options = append(options, "rw", "suid", "dev", "exec")
		if !o.has("noatime") && !o.has("strictatime") {
			options = append(options, "atime", "relatime")
		}
	}
	return append(options, o...)
}
