package kind

import (
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	ipForward       = "net/ipv4/ip_forward"
	allForwarding   = "net/ipv4/conf/all/forwarding" // another name of ipForward
	acceptRedirects = "net/ipv4/conf/all/accept_redirects"
)

// spreadingIPv6 has the settings that the kernel copies from "all" to every interface.
var spreadingIPv6 = []string{"forwarding", "disable_ipv6", "ignore_routes_with_linkdown", "addr_gen_mode", "disable_policy"}

// leaders returns the paths of the settings whose change makes the kernel overwrite this one.
// They must be set first, in a run and at boot.
func (s *Sysctl) leaders() []string {
	own := s.path()
	folder, name := path.Split(own)
	switch {
	case own == ipForward:
		return []string{allForwarding}
	case own == allForwarding:
		return []string{ipForward}
	case own == acceptRedirects, strings.HasPrefix(folder, "net/ipv4/conf/") && name == "forwarding":
		return []string{ipForward, allForwarding}
	case strings.HasPrefix(folder, "net/ipv6/conf/") && path.Base(folder) != "all" && slices.Contains(spreadingIPv6, name):
		return []string{"net/ipv6/conf/all/" + name}
	}
	return nil
}

// fileName comes from the setting's path, so that two spellings of one key conflict.
// It sorts after the files of the setting's leaders.
func (s *Sysctl) fileName() string {
	own := dotted(s.path())
	if !s.isForwarding() && slices.ContainsFunc(s.leaders(), func(leader string) bool { return own < dotted(leader) }) {
		own = "then-" + own
	}
	return "90-suil-" + own + ".conf"
}

func dotted(setting string) string { return strings.ReplaceAll(setting, "/", ".") }

// valueAfter returns the value that the setting has once a leader changes to value.
func (s *Sysctl) valueAfter(value string) string {
	switch {
	case s.path() != acceptRedirects:
		return value
	case value == "0":
		return "1"
	}
	return "0"
}

// liveValue returns the setting's value as it will be once the catalogue's leaders are set.
func (s *Sysctl) liveValue(in Input) string {
	for i, leader := range s.leaders() {
		for _, declared := range in.Scope.OfKind("sysctl") {
			other := declared.Resource.(*Sysctl)
			if in.Verifying || other.path() != leader || other.absent() || s.isForwarding() {
				continue
			}
			if value := squeeze(string(*other.Value)); value != squeeze(string(in.Observed[2+i].GetSysctl().GetValue())) {
				return s.valueAfter(value)
			}
		}
	}
	return squeeze(string(in.Observed[1].GetSysctl().GetValue()))
}

// checkBoot fails if a file that sorts later would give the setting another value at boot.
// An earlier change may yet mend that file.
func (s *Sysctl) checkBoot(want string, in Input) error {
	later := func(a *executorv1.SysctlAssignment) bool { return string(a.GetName()) > s.fileName() }
	if all := in.Observed[1].GetSysctl().GetAssignments(); len(all) > 0 {
		if last := all[len(all)-1]; later(last) && squeeze(string(last.GetValue())) != want {
			return overriddenBy(last, missing("%s sets another value at boot, and wins: take %s out of that file", last.GetFile(), s.Key))
		}
	}
	for i, leader := range s.leaders() {
		last := decisive(in.Observed[2+i].GetSysctl().GetAssignments())
		value := string(last.GetValue())
		// IPv4 forwarding is off at boot, and overwrites other settings only when it changes.
		idle := value == "0" && strings.HasPrefix(leader, "net/ipv4/") && !s.isForwarding()
		if later(last) && !idle && s.valueAfter(value) != want {
			return overriddenBy(last, missing("%s sets %s at boot, which overwrites this setting: move it from that file to a sysctl resource", last.GetFile(), dotted(leader)))
		}
	}
	return nil
}

// overriddenBy says what can mend err: a change to the assignment's file, or to one that may hide or follow it.
func overriddenBy(a *executorv1.SysctlAssignment, err error) error {
	return mendedBy(err, replacesPackage, changeAt(string(a.GetFile())), func(c Change) bool {
		return c.ID.Kind != "sysctl" && c.touches(func(p string) bool { return strings.Contains(p, "/sysctl.") })
	})
}

// isForwarding reports whether the setting is ip_forward, under either name.
func (s *Sysctl) isForwarding() bool { return s.path() == ipForward || s.path() == allForwarding }

// decisive returns the assignment that counts at boot, or nil. systemd takes
// the last value, and ignores the lines that only repeat it.
func decisive(all []*executorv1.SysctlAssignment) (last *executorv1.SysctlAssignment) {
	for _, a := range all {
		if last == nil || string(a.GetValue()) != string(last.GetValue()) {
			last = a
		}
	}
	return last
}
