package site

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const sudoPassword = "deployment.sudo_password"

// DiffSettings returns, by name, how two versions of a node differ in what no catalogue shows:
// their role, groups, labels, deployment and schedule. It withholds the sudo password.
func DiffSettings(older, newer *Node) (changes []*suilv1.Change) {
	was, is := older.settings(), newer.settings()
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch {
		case was[name] == is[name]:
		case name == sudoPassword:
			changes = append(changes, &suilv1.Change{Attribute: name, Sensitive: true})
		default:
			changes = append(changes, &suilv1.Change{Attribute: name, Before: was[name], After: is[name]})
		}
	}
	return changes
}

// settings returns those that are set, as text.
func (n *Node) settings() map[string]string {
	d := n.Deployment
	all := map[string]string{
		"role":                                n.Role,
		"groups":                              strings.Join(n.Groups, ", "),
		"deployment.transport":                string(d.Transport),
		"deployment.ssh_host":                 d.SSHHost,
		"deployment.ssh_port":                 textOf(d.SSHPort),
		"deployment.ssh_user":                 d.SSHUser,
		"deployment.ssh_key":                  d.SSHKey,
		"deployment.ssh_known_hosts_file":     d.SSHKnownHostsFile,
		"deployment.ssh_proxy_jump":           d.SSHProxyJump,
		"deployment.ssh_host_key":             d.SSHHostKey,
		"deployment.ssh_accept_unknown_hosts": textOf(d.SSHAcceptUnknownHosts),
		"deployment.executor_dirs":            strings.Join(d.ExecutorDirs, ", "),
		"deployment.timeout":                  textOf(d.Timeout),
		"deployment.image_secrets":            strings.Join(d.ImageSecrets, ", "),
	}
	if d.Sudo != nil {
		all["deployment.sudo"] = fmt.Sprint(*d.Sudo)
	}
	if d.SudoPassword != nil {
		all[sudoPassword] = d.SudoPassword.Text
	}
	if s := n.Schedule; s != nil {
		all["schedule.interval"], all["schedule.splay"] = s.Interval.String(), s.Splay.String()
		all["schedule.mode"], all["schedule.reboot"] = string(s.Mode), textOf(s.Reboot)
	}
	for name, value := range n.Labels {
		all["labels."+name] = cmp.Or(value, `""`)
	}
	return all
}

// textOf returns "" for a zero value.
func textOf[T comparable](v T) string {
	var zero T
	if v == zero {
		return ""
	}
	return fmt.Sprint(v)
}
