package test

import (
	"strings"
	"testing"
)

func TestTheGuardKeepsWhatTheNextBootCanLiveWith(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	sound := n.apply(t, n.declare(t, unitDropIn("ssh.service.d", "ProtectHome=read-only\nProtectKernelLogs=yes")+`
symlink("/etc/systemd/system/default.target", target = "/lib/systemd/system/multi-user.target")
service("nftables", enabled = True)
`+bootFirewall(`ct state established accept; iif eth0 ip saddr 10.213.0.0/24 tcp dport 22 accept;`))).Want(t, exitChanged)
	if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
		t.Errorf("something was not tried:\n%s%s", sound.Stdout, sound.Stderr)
	}
	n.Reboot(t)
	n.letsAdminIn(t)

	// Old flaws move up a line, and another of the same kind is still new.
	n.Run(t, `echo 'Bogus yes' >>/etc/ssh/sshd_config; echo 'bad line' >>/etc/sudoers`)
	n.apply(t, n.declare(t, `line("a", path = "/etc/ssh/sshd_config", match = "^X11Forwarding", state = "absent")
line("b", path = "/etc/sudoers", match = "^Defaults.*mail_badpass", state = "absent")`)).Want(t, exitChanged, "was not tried with a login")
	n.refuse(t, n.declare(t, `line("c", path = "/etc/sudoers", line = "bad word")`), "visudo -c fails")
	n.AssertNoTrace(t)
}
