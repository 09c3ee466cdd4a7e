package linux

import "strings"

// SysctlPath returns a setting's path below /proc/sys. If the key's first separator
// is a dot, dots and slashes change places, so that "net.ipv4.conf.eth0/1.forwarding"
// can name the interface eth0.1.
func SysctlPath(key string) string {
	if i := strings.IndexAny(key, "./"); i < 0 || key[i] == '/' {
		return strings.TrimPrefix(key, "/")
	}
	return strings.NewReplacer(".", "/", "/", ".").Replace(key)
}
