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

func TestTheGuardKeepsStartCommandsThatWork(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const listener = `systemctl show --value --property MainPID ssh`
	before := n.Run(t, listener)
	// The script comes after the drop-in, and the commands count on the unit's environment, folders and specifiers.
	sound := n.apply(t, n.declare(t, unitDropIn("ssh.service.d", `Environment="WORDS=a b"
RuntimeDirectory=extra
ExecCondition=/usr/bin/test %n = ssh.service
ExecStartPre=-/missing
ExecStartPre=/opt/prepare ${WORDS} 100%% ; touch %t/extra/made
ExecStartPost=/bin/kill -0 $MAINPID`)+`
file("/opt/prepare", mode = "0755", content = '#!/bin/sh\necho "$1,$2" >>/var/prepared\n')`)).Want(t, exitChanged)
	if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
		t.Errorf("something was not tried:\n%s%s", sound.Stdout, sound.Stderr)
	}
	n.prints(t, `cat /var/prepared; systemctl list-units --all --no-legend 'suil*'; `+listener, "a b,100% "+before)
	n.letsAdminIn(t)

	// This one works only once in each start, so neither the run's own restart nor a later change may count against it.
	n.apply(t, n.declare(t, `unit = `+unitDropIn("ssh.service.d", "ExecStartPre=/bin/mkdir /run/sshd/once")+`
service("ssh", subscribe = [unit])`)).Want(t, exitChanged)
	n.apply(t, n.declare(t, unitDropIn("ssh.service.d", "ExecStartPre=/bin/mkdir /run/sshd/once\nProtectHome=read-only"))).
		Want(t, exitChanged, "start commands cannot be tried")
	n.Run(t, `systemctl daemon-reload; systemctl restart ssh`)
	n.letsAdminIn(t)
	n.AssertNoTrace(t)
}
