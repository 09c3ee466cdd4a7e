package kind

import (
	"slices"
	"strings"
)

// This file knows which files a kind's tools can write, besides those that its operations name.

// Confined reports whether r's operations write only known files, and leave no process behind.
func Confined(r Resource) bool { return has[confined](r) }

// MayWrite reports whether an operation of r that names no path can have written a resolved one.
func MayWrite(r Resource, path string) bool {
	tools, ok := r.(confined)
	return !ok || tools.mayWrite(path)
}

func (*Sysctl) mayWrite(string) bool       { return false }
func (*Hostname) mayWrite(string) bool     { return false }
func (*NftTable) mayWrite(string) bool     { return false }
func (m *Mount) mayWrite(path string) bool { return isWithin(path, m.Path) }
func (*Group) mayWrite(path string) bool   { return isAccountFile(path) }

// A user's mail, its crontab, and a home that the site does not choose, are named after it.
func (u *User) mayWrite(path string) bool {
	return isAccountFile(path) || u.Home != "" && isWithin(path, strings.TrimSuffix(u.Home, "/")) || strings.Contains(path+"/", "/"+u.Name+"/")
}

func isAccountFile(path string) bool {
	return slices.Contains([]string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/subuid", "/etc/subgid"}, strings.TrimSuffix(path, "-"))
}
