package test

import (
	"strings"
	"testing"
)

func TestSSHDIsJudgedWithTheOptionsOfItsUnit(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const dropIn = `mkdir -p /etc/systemd/system/sshd.service.d; printf '[Service]\n%s\n' "$1" >/etc/systemd/system/sshd.service.d/x.conf`
	// sshd's title holds the arguments that systemd gave it.
	const restart = `systemctl daemon-reload; systemctl restart ssh; grep -qF -e "$1" /proc/$(systemctl show --value -p MainPID ssh)/cmdline`
	n.declare(t, `sshd_setting("X11Forwarding", value = "no")
user("ann")
authorized_keys("ann", keys = ["`+strangerKey+`"])`)

	n.WriteFile(t, "/etc/default/ssh", "SSHD_OPTS=\"-o 'X11Forwarding no' -E /run/sshd.log\"\nOTHER=$(touch /run/ran)\n", 0o644)
	n.Run(t, restart, "-o X11Forwarding no")
	n.converge(t, "modules: [ssh, own]\nssh: {settings: {PasswordAuthentication: no}}")
	n.Run(t, `test ! -e /etc/ssh/sshd_config.d/01-suil-x11forwarding.conf -a ! -e /run/ran; ! grep ^debug /run/sshd.log`)

	// The drop-in is under the unit's alias, and systemd has not read it yet.
	n.WriteFile(t, "/etc/sshd.env", "MORE=-o \"DenyUsers ann\"\n", 0o644)
	n.Run(t, dropIn, `EnvironmentFile=/etc/sshd.e*
Environment="ANSWER=yes"
ExecStart=
ExecStart=/usr/sbin/sshd -De -o "PasswordAuthentication ${ANSWER}" \
  -oX11Forwarding=yes $MORE`)
	n.refuse(t, "modules: [ssh]\nssh: {settings: {PasswordAuthentication: no, MaxAuthTries: 3}}", `passwordauthentication is "yes", not "no"`, "sshd's command line")
	n.refuse(t, "modules: [own]", "sshd has X11Forwarding yes, not no", "sshd's command line")
	n.refuse(t, n.declare(t, `authorized_keys("ann", keys = ["`+strangerKey+`"])`), "it has DenyUsers ann")
	n.Run(t, restart, "-o PasswordAuthentication yes -oX11Forwarding=yes -o DenyUsers ann")
}

func TestOptionsThatSilenceSSHDOrHideInAScriptStillCount(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.WriteFile(t, "/etc/default/ssh", "SSHD_OPTS=-q\n", 0o644)
	n.refuse(t, n.declare(t, `sshd_setting("LogLevel", value = "INFO")`), "sshd has LogLevel SILENT, not INFO")
	n.refuse(t, n.declare(t, sshdDropIn("Prot 22")), "Bad configuration option")

	n.WriteFile(t, "/usr/local/sbin/wrapper", "#!/bin/sh\nexec /usr/sbin/sshd -D -o 'X11Forwarding yes'\n", 0o755)
	n.Run(t, `mkdir -p /etc/systemd/system/ssh.service.d
		printf '[Service]\nExecStart=\nExecStart=/usr/local/sbin/wrapper\n' >/etc/systemd/system/ssh.service.d/x.conf
		systemctl daemon-reload; systemctl restart ssh`)
	n.refuse(t, n.declare(t, `sshd_setting("X11Forwarding", value = "no")`), "sshd has X11Forwarding yes, not no")
}

func TestWhatTheGuardWithholdsIsKeptForAnAdmin(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const complaint = "syntax error"
	refused := n.apply(t, n.declare(t, `file("/etc/sudoers.d/x", content = "ann ALL=(ALL) NOPASSWD ALL\n", mode = "0440", sensitive = True)`))
	if said := refused.Stdout + refused.Stderr; !strings.Contains(said, "visudo -c fails: (withheld") || strings.Contains(said, complaint) {
		t.Errorf("the apply said:\n%s", said)
	}
	n.site.Suilctl(t, "runs", "show", "latest", n.Name, "--show-sensitive").Want(t, 0, complaint)
}
