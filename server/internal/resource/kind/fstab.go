package kind

import (
	"path"
	"slices"
	"strings"
)

// fstab is the lines of /etc/fstab.
type fstab lines

// fstabEntry is one line of fstab(5), unescaped.
type fstabEntry struct {
	source, path, fsType, options string
	// rest is the fields for dump and fsck.
	rest string
}

func parseFstabEntry(line string) (fstabEntry, bool) {
	fields := strings.FieldsFunc(bare(line), func(r rune) bool { return r == ' ' || r == '\t' })
	if len(fields) < 3 || strings.HasPrefix(fields[0], "#") {
		return fstabEntry{}, false
	}
	fields = append(fields, []string{"defaults", "0", "0"}[min(len(fields)-3, 3):]...)
	return fstabEntry{
		source: unescapeMountField(fields[0]), path: path.Clean(unescapeMountField(fields[1])), fsType: fields[2],
		options: unescapeMountField(fields[3]), rest: strings.Join(fields[4:], " "),
	}, true
}

func (e fstabEntry) String() string {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, `\`, `\134`).Replace
	return strings.Join([]string{escape(e.source), escape(e.path), e.fsType, escape(e.options), e.rest}, " ")
}

// index returns the first line for a mount point, which is the one systemd uses, or -1.
func (t fstab) index(mountPoint string) int {
	return slices.IndexFunc(t, func(line string) bool {
		entry, ok := parseFstabEntry(line)
		return ok && entry.path == mountPoint
	})
}

// find returns the zero entry if there is none.
func (t fstab) find(mountPoint string) (entry fstabEntry) {
	if i := t.index(mountPoint); i >= 0 {
		entry, _ = parseFstabEntry(t[i])
	}
	return entry
}

// linesFor returns all the entries for a mount point, as text.
func (t fstab) linesFor(mountPoint string) string {
	var own []string
	for _, line := range t {
		if entry, ok := parseFstabEntry(line); ok && entry.path == mountPoint {
			own = append(own, entry.String())
		}
	}
	return strings.Join(own, "\n")
}

func (t fstab) without(mountPoint string) fstab {
	for i := t.index(mountPoint); i >= 0; i = t.index(mountPoint) {
		t = slices.Delete(t, i, i+1)
	}
	return t
}

// with makes want the only line for its mount point. An equivalent line keeps its layout.
func (t fstab) with(want fstabEntry) fstab {
	i := t.index(want.path)
	if i < 0 {
		return fstab(lines(t).add(want.String()))
	}
	t = append(t[:i+1], t[i+1:].without(want.path)...)
	if have, _ := parseFstabEntry(t[i]); have == want {
		return t
	}
	return fstab(lines(t).replace(i, i, want.String()))
}

// unescapeMountField decodes a field of fstab or of the kernel's table of mounts.
var unescapeMountField = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

// MountsIn returns the mounts that the text of /etc/fstab declares, in order. Swap is not one.
func MountsIn(text string) []*Mount {
	var mounts []*Mount
	seen := make(map[string]bool)
	for _, line := range splitLines(text) {
		if e, ok := parseFstabEntry(line); ok && e.fsType != "swap" && !seen[e.path] {
			seen[e.path] = true
			mounts = append(mounts, &Mount{Path: e.path, Source: e.source, Type: e.fsType, Options: strings.Split(e.options, ",")})
		}
	}
	return mounts
}
