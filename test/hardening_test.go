package test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAHostBuiltByHandIsForewarnedAndThenHardened(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Run(t, `
		useradd --uid 3001 old; groupadd --gid 4000 legacy
		echo '@daily root /bin/true' >/etc/cron.d/theirs
		printf 'UseDNS yes\nPermitUserEnvironment yes\n' >/etc/ssh/sshd_config.d/00-local.conf
		echo 'MaxAuthTries 3' >>/etc/ssh/sshd_config
		chmod 666 /etc/crontab; chmod 644 /etc/shadow; chgrp users /etc/shadow; sysctl -qw net.ipv4.ip_forward=1
		install -m 777 /dev/null /etc/cron.daily/open
		printf 'Match Address 10.0.0.0/8\nInclude /etc/ssh/office\n' >/etc/ssh/sshd_config.d/50-office.conf
		printf 'Match LocalPort 2222\nForceCommand internal-sftp\n' >/etc/ssh/sshd_config.d/60-sftp.conf
		echo 'PermitEmptyPasswords yes' >/etc/ssh/office`)

	// Each failure comes after changes that cannot mend it.
	n.site.Write(t, "data/nodes/h1.yaml", `
modules: [services, packages, accounts, ssh, cron, files, hardening]
services: {units: [{name: own, running: no, unit: {Service: {ExecStart: /bin/true}}}, {name: ngnix, running: yes}]}
packages: {install: [tree, no-such-package]}
accounts: {groups: [{name: crew, gid: 4000}], users: [{name: ann}, {name: bob, uid: 3001}]}
ssh: {settings: {UseDNS: no}}
cron: {jobs: [{name: nightly, schedule: 0 0 * * *, command: /bin/true}]}
files: {files: {/etc/sudoers.d/app: {content: "not sudoers\n", validate: [visudo, -cf, "%s"], validate_reads: []}}}
`)
	const listing = `find /etc /var/lib/apt -printf '%p %C@\n' | sort; cat /proc/1/mountinfo`
	before := n.Run(t, listing)
	plan := n.site.Suilctl(t, "plan").Want(t, 1,
		"the node has no unit ngnix.service", "no repository has a package called no-such-package",
		"gid 4000 is taken by the group legacy", "uid 3001 is taken by the user old",
		"00-local.conf:1: UseDNS yes", "is also in /etc/cron.d/theirs", "syntax error", "because of /etc/ssh/sshd_config.d/00-local.conf:2",
		"/etc/ssh/office:1 sets PermitEmptyPasswords yes under Match Address 10.0.0.0/8")
	if strings.Contains(plan.Stdout, "for now,") || strings.Contains(plan.Stdout, "fails unless") {
		t.Errorf("a sure failure is only noted:\n%s", plan.Stdout)
	}
	if diff := cmp.Diff(before, n.Run(t, listing)); diff != "" {
		t.Errorf("the plan changed the host:\n%s", diff)
	}

	// The same causes are no failures once the catalogue mends them.
	const data = `
modules: [files, accounts, ssh, sysctl, cron, hardening]
files: {files: {/etc/cron.d/theirs: {state: absent}, /etc/ssh/sshd_config.d/00-local.conf: {state: absent}}}
accounts: {users: [{name: old, state: absent}, {name: bob, uid: 3001, password_max_days: 90, expires: 2099-12-31}]}
ssh: {settings: {UseDNS: no}}
sysctl: {settings: {net.ipv4.ip_forward: 1, net.ipv4.tcp_syncookies: 1}}
cron: {jobs: [{name: nightly, schedule: 0 0 * * *, command: /bin/true}]}
hardening:
  exceptions: {sshd_empty_passwords: [Address 10.0.0.0/8]}
`
	n.site.Write(t, "data/nodes/h1.yaml", data)
	n.site.Suilctl(t, "plan").Want(t, 1, "cron ignores /etc/crontab")
	n.Run(t, "chmod 644 /etc/crontab; chmod 666 /etc/cron.d/theirs")
	n.site.Suilctl(t, "plan").Want(t, 0)
	n.converge(t, data)
	const effective = `sshd -T -C lport=22 | grep -iE '^(x11forwarding|maxauthtries|logingracetime) ' | tr A-Z a-z | sort`
	n.prints(t, effective, "logingracetime 60 maxauthtries 3 x11forwarding no")
	n.prints(t, `stat -c '%a %G' /etc/cron.daily/open /etc/crontab /etc/shadow; getent shadow bob | cut -d: -f5,8`, "755 root 644 root 640 shadow 90:47481")
	n.prints(t, `sysctl -n net.ipv4.ip_forward net.ipv4.conf.all.send_redirects net.ipv4.conf.eth0.send_redirects`, "1 0 0")

	// What cron ignores stays so, and the rest is still mended.
	n.Run(t, "install -m 666 /dev/null /etc/cron.d/planted; install -m 440 -o bob /dev/null /etc/sudoers.d/planted; chmod 777 /etc/cron.daily/open")
	n.apply(t, data).Want(t, exitChanged|exitFailed, "cron ignores /etc/cron.d/planted", "sudo ignores /etc/sudoers.d/planted")
	n.prints(t, "stat -c %a /etc/cron.d/planted /etc/cron.daily/open; rm /etc/cron.d/planted /etc/sudoers.d/planted", "666 755")

	// A hand edit fails a control whose own file is intact. A control that is turned off loses its file.
	n.Run(t, `sed -i '1i LoginGraceTime 5m' /etc/ssh/sshd_config; chmod 666 /etc/ssh/sshd_config.d/01-suil-x11forwarding.conf`)
	n.site.Suilctl(t, "plan").Want(t, 1, "sshd has LoginGraceTime 300, not 60, because of /etc/ssh/sshd_config:1",
		"0666 on /etc/ssh/sshd_config.d/01-suil-x11forwarding.conf")
	n.apply(t, data+"  controls: {sshd_login_grace_time: no, sshd_x11_forwarding: no}").Want(t, exitChanged)
	n.prints(t, effective, "logingracetime 300 maxauthtries 3 x11forwarding yes")
}
