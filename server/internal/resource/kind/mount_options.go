package kind

import (
	"slices"
	"strconv"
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

// inForce reports whether a live mount has the options, as far as the kernel
// shows. It hides, renames or renegotiates most options that are specific to a file system.
func (o mountOptions) inForce(live mountOptions, fsType string) bool {
	// The kernel gives these mounts flags that nobody asked for.
	imposed := o.binds() || strings.HasPrefix(fsType, "fuse") || slices.Contains([]string{"iso9660", "squashfs", "erofs", "udf"}, fsType)
	for _, f := range mountFlags {
		if set, mentioned := o.flag(f); set != live.has(f.name) && (mentioned || !imposed) {
			return false
		}
	}
	// The kernel rounds a size up to whole pages.
	const largestPage = 64 << 10
	want, wantOK := o.size()
	have, haveOK := live.size()
	return !wantOK || !haveOK || want <= have && have < want+largestPage
}

// size returns a tmpfs's size in bytes, unless it is missing or a percentage.
func (o mountOptions) size() (int64, bool) {
	var text string
	for _, option := range o {
		if value, ok := strings.CutPrefix(option, "size="); ok {
			text = value
		}
	}
	digits := strings.TrimRight(text, "kKmMgGtT")
	size, err := strconv.ParseInt(digits, 10, 64)
	if unit := strings.ToLower(text[len(digits):]); unit != "" {
		size <<= 10 * (1 + strings.Index("kmgt", unit))
	}
	return size, err == nil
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
