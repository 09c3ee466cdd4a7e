package kind

import "strings"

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
