package kind

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// ControlsLogin reports whether the operations change a path that is known to
// control logins. They name each path as it resolves on the node.
func (d *Diff) ControlsLogin() bool {
	return slices.ContainsFunc(d.Operations, func(op *executorv1.Operation) bool { return controlsLogin(op.GetChangePath().GetPath()) })
}

// wayInWords matches the names of sshd, and of the programs that load a firewall or the network's settings.
var wayInWords = regexp.MustCompile(`(?i)/etc/(default/)?ssh\b|\b(sshd|ssh\.(service|socket)|(reload|restart)[ '"-]+ssh|ssh[ '"-]+(reload|restart)|` +
	`nft|nftables|ip6?tables|netfilter|ufw|fw|firewalld?|ferm|shorewall6?|` +
	`netplan|networking|networkd|networkctl|NetworkManager|nmcli|ifup|ifreload|sysctl)(\b|_)`)

// ReloadsWayIn reports whether refreshing target seems to make sshd, the firewall or the network
// read a change to source. What target declares may be nil.
func ReloadsWayIn(source, target ID, declared Resource) bool {
	if c, ok := declared.(*Command); ok && wayInWords.MatchString(strings.Join(c.Run, " ")) {
		return true
	}
	return wayInWords.MatchString(target.Name) || target.Kind == "command" && wayInWords.MatchString(source.Name)
}

// PlainFolders returns the folders that no stock node reads in the course of a login, each with its final slash.
func PlainFolders() []string { return []string{"/srv/", "/opt/", "/var/www/"} }

// oddInName matches what could hide a path from a search of other files' text, where it may be quoted, escaped or taken for the path's end.
var oddInName = regexp.MustCompile(`[^\w./+@\x80-\x{10ffff}-]`)

// IsHarmless reports whether an operation is on a plain file, or makes a
// directory, in a place that no stock node reads in the course of a login.
func IsHarmless(change *executorv1.ChangePath) bool {
	found := change.GetExpect().GetType()
	if change.GetSymlink() != "" || found != typeAbsent && found != typeFile || oddInName.MatchString(change.GetPath()) {
		return false
	}
	return slices.ContainsFunc(PlainFolders(), func(prefix string) bool { return strings.HasPrefix(change.GetPath(), prefix) })
}

// RemovedPackages returns the packages that the operations remove, without their architectures.
func (d *Diff) RemovedPackages() (names []string) {
	for _, op := range d.Operations {
		for _, change := range op.GetChangePackages().GetChanges() {
			if change.GetAction() == executorv1.PackageAction_PACKAGE_ACTION_REMOVE {
				names = append(names, withoutArchitecture(change.GetName()))
			}
		}
	}
	return names
}

func withoutArchitecture(name string) string {
	name, _, _ = strings.Cut(name, ":")
	for _, suffix := range []string{".x86_64", ".aarch64", ".noarch"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// ClosesWayIn is the error for removing a package or a user that a login needs.
func ClosesWayIn(name string) error {
	return fmt.Errorf("without %s Suil may be locked out, and a removal cannot be undone: say guard = False if it has another way in", name)
}

// MountPoint returns the directory whose file system r replaces, or "".
func MountPoint(r Resource) string {
	if m, ok := r.(*Mount); ok {
		return m.Path
	}
	return ""
}
