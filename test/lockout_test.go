package test

import (
	"archive/tar"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"suil.dev/suil/test/internal/lab"
)

// A lockout is one way to close the way in to a host.
type lockout struct {
	name string
	// code is the body of a module's resources function, and data a node's file to apply instead.
	code, data string
	// setup and cleanup are scripts to run before and afterwards.
	setup, cleanup string
	// says is a part of what the failed run prints.
	says string
}

const (
	wasReverted = "h1: failed (reverted)"
	wasRefused  = "say guard = False"
	nextSSHD    = "the next sshd would not"
	strangerKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
)

func sshdDropIn(setting string) string {
	return fmt.Sprintf(`file("/etc/ssh/sshd_config.d/x.conf", content = %q)`, setting+"\n")
}

func unitDropIn(folder, settings string) string {
	return fmt.Sprintf(`file("/etc/systemd/system/%s/x.conf", content = %q)`, folder, "[Service]\n"+settings+"\n")
}

func bootFirewall(rules string) string {
	return fmt.Sprintf(`file("/etc/nftables.conf", content = %q)`,
		"flush ruleset\ntable inet f { chain i { type filter hook input priority 0; policy drop; "+rules+" }; }\n")
}

// lockouts returns the ways in groups, each of which shares a host.
func lockouts() map[string][]lockout {
	sudoPackage, sudoPolicy := "sudo", "/usr/libexec/sudo/sudoers.so"
	switch {
	case lab.HasSudoRS():
		sudoPackage, sudoPolicy = "sudo-rs", "/usr/lib/cargo/bin/sudo"
	case lab.Suite() == lab.Debian11:
		sudoPolicy = "/usr/lib/sudo/sudoers.so"
	}
	return map[string][]lockout{
		"network": {
			{name: "a firewall drops the live connection", data: "modules: [nftables]\nnftables: {input: {policy: drop, established: no}}", says: "the link may have been too slow"},
			{name: "the node stops answering ARP", code: `sysctl("net.ipv4.conf.all.arp_ignore", value = 8)`, says: "would not answer ARP"},
			{name: "a firewall rejects new connections", says: wasReverted,
				code: `nft_table("mine", content = "chain inbound { type filter hook input priority 0; tcp flags syn reject with tcp reset; }")`},
		},
		"sshd": {
			{name: "AllowUsers leaves the login out", data: "modules: [ssh]\nssh: {settings: {AllowUsers: [nobody]}}", says: wasReverted},
			{name: "a reload kills sshd", data: "modules: [ssh]\nssh: {settings: {ListenAddress: 10.213.0.99}}", says: "00-suil.conf]: reverted"},
			{name: "sshd is stopped", code: `service("ssh", running = False)`, says: wasReverted},
			{name: "a command stops sshd", code: `command("stop", run = "systemctl stop ssh", only_if = "systemctl is-active ssh")`, says: "can log in again"},
			{name: "sshd is disabled", code: `service("ssh", enabled = False)`, says: "at boot"},
			{name: "sshd's unit runs something else", says: "its program ends",
				code: `file("/etc/systemd/system/ssh.service.d/x.conf", content = "[Service]\nExecStart=\nExecStart=/bin/true\n")`},
			{name: "sshd gets an unknown flag", code: `file("/etc/default/ssh", content = "SSHD_OPTS=-oNonsense=1\n")`, says: "sshd -t fails"},
			{name: "sshd's user is removed", code: `user("sshd", state = "absent")`, says: wasRefused},
			{name: "sshd's package is removed", code: `package("openssh-server", state = "absent")`, says: wasRefused},
			{name: "the host key is removed", code: `file("/etc/ssh/ssh_host_ed25519_key", state = "absent")`, says: wasReverted},
		},
		"the next sshd": {
			{name: "an unknown option", data: "modules: [files]\nfiles: {files: {/etc/ssh/sshd_config.d/x.conf: {content: NoSuchOption yes}}}", says: "sshd -t fails"},
			{name: "another port", code: sshdDropIn("Port 2222"), says: nextSSHD},
			{name: "a rule for the server's address", code: sshdDropIn("DenyUsers admin@10.213.0.0/24"), says: nextSSHD},
			{name: "keys in another place", code: sshdDropIn("AuthorizedKeysFile /etc/ssh/keys/%u"), says: nextSSHD},
			{name: "a forced command", code: sshdDropIn("Match User admin\nForceCommand /bin/true"), says: nextSSHD},
			{name: "a locked account without PAM", code: sshdDropIn("UsePAM no"), says: nextSSHD},
			{name: "an included file among plain ones", code: `file("/srv/sshd.conf", content = "PubkeyAuthentication no\n")`, says: nextSSHD,
				setup: `echo 'Include /srv/sshd.conf' >/etc/ssh/sshd_config.d/srv.conf`, cleanup: `rm /etc/ssh/sshd_config.d/srv.conf`},
			{name: "options without quotes", code: `file("/etc/default/ssh", content = "SSHD_OPTS=-p 2222\n")`, says: nextSSHD},
			{name: "options in the unit", code: unitDropIn("ssh.service.d", `EnvironmentFile=`+"\n"+`Environment="SSHD_OPTS=-o 'Port 2222'"`), says: nextSSHD},
			{name: "options in a file of the site's own", code: `file("/opt/sshd.env", content = "SSHD_OPTS=-p2222\n")`, says: nextSSHD,
				setup:   `cd /etc/systemd/system; mkdir -p ssh.service.d; printf '[Service]\nEnvironmentFile=-/opt/*.env\n' >ssh.service.d/env.conf`,
				cleanup: `rm /etc/systemd/system/ssh.service.d/env.conf; systemctl daemon-reload`},
			{name: "an edit through a link", code: `line("x", path = "/srv/ssh/sshd_config", line = "AllowGroups nogroup")`, says: nextSSHD, setup: `ln -s /etc/ssh /srv/ssh`},
			{name: "an edit by a command", says: "sshd -t fails",
				code: `command("edit", run = "echo Nonsense 1 >>/etc/ssh/sshd_config", unless = "grep Nonsense /etc/ssh/sshd_config")`},
		},
		"the next boot": {
			{name: "sshd's link is purged", code: `directory("/etc/systemd/system/multi-user.target.wants", purge = True)`, says: "start sshd at boot"},
			{name: "the default target is rescue", says: "start sshd at boot",
				code: `symlink("/etc/systemd/system/default.target", target = "/lib/systemd/system/rescue.target")`},
			{name: "sshd's condition fails", code: `file("/etc/ssh/sshd_not_to_be_run", content = "")`, says: "start sshd at boot"},
			{name: "sshd's assertion fails", code: unitDropIn("ssh.service.d", "[Unit]\nAssertPathExists=/missing"), says: "start sshd at boot"},
			{name: "logins are never opened", code: `service("systemd-user-sessions", masked = True)`, says: "only root could log in"},
			{name: "a firewall is saved and not loaded", code: bootFirewall("tcp dport 80 accept;"), says: "would block connections", setup: `systemctl enable nftables`},
			{name: "a saved firewall admits only the first packet", code: bootFirewall("tcp dport 22 ct state new accept;"), says: "would block connections"},
			{name: "a saved firewall drops ARP", says: "would block connections",
				code: `file("/etc/nftables.conf", content = "table arp a { chain i { type filter hook input priority 0; policy drop; }; }\n")`},
			{name: "a saved firewall includes a plain file", says: "would block connections",
				code:  `file("/opt/rules/a.nft", content = "table inet f { chain i { type filter hook input priority 0; policy drop; }; }\n")`,
				setup: `mkdir /opt/rules; echo 'include "/opt/rules/*.nft"' >>/etc/nftables.conf`},
		},
		"the sandbox": {
			{name: "sshd cannot see homes", code: unitDropIn("ssh.service.d", "ProtectHome=yes"), says: "journalctl -u 'suil-trial-*'"},
			{name: "no service may gain privileges", code: unitDropIn("service.d", "NoNewPrivileges=yes"), says: "would not admit the login"},
			{name: "its working directory is missing", code: unitDropIn("ssh.service.d", "WorkingDirectory=/missing"), says: "ends with status 200"},
			{name: "its environment file is missing", code: unitDropIn("ssh.service.d", "EnvironmentFile=/etc/missing"), says: "Failed to load environment files"},
			{name: "its log has no folder", code: unitDropIn("ssh.service.d", "StandardOutput=append:/var/log/missing/out"), says: "ends with status 209"},
			{name: "nothing makes its folder", code: unitDropIn("ssh.service.d", "RuntimeDirectory="), says: "Missing privilege separation directory",
				setup: `cd /etc/systemd/system; mkdir -p ssh.service.d /etc/tmpfiles.d; printf '[Service]\nRuntimeDirectory=sshd\n' >ssh.service.d/a.conf
					ln -s /dev/null /etc/tmpfiles.d/20-systemd-ssh-generator.conf`,
				cleanup: `rm /etc/systemd/system/ssh.service.d/a.conf /etc/tmpfiles.d/20-systemd-ssh-generator.conf`},
			{name: "it gets an empty argument", code: unitDropIn("ssh.service.d", "ExecStart=\nExecStart=/usr/sbin/sshd -D ${SSHD_OPTS}"), says: "Extra argument"},
			{name: "it listens only on IPv6", code: `file("/etc/default/ssh", content = "SSHD_OPTS=-6\n")`, says: nextSSHD},
			{name: "the executor may not read the addresses", code: unitDropIn("ssh.service.d", "RestrictAddressFamilies=AF_INET AF_INET6 AF_UNIX"), says: "add AF_NETLINK"},
			{name: "the executor is too large to store", code: unitDropIn("ssh.service.d", "LimitFSIZE=1M"), says: "can hold and run the executor"},
			{name: "the executor has too little memory", code: unitDropIn("ssh.service.d", "LimitAS=512M"), says: "the executor did not start"},
			{name: "sshd has no network", code: unitDropIn("ssh.service.d", "PrivateNetwork=yes"), says: nextSSHD},
		},
		"the unit": {
			{name: "sshd may not bind its port", code: unitDropIn("ssh.service.d", "CapabilityBoundingSet=~CAP_NET_BIND_SERVICE"), says: "ends with status 255"},
			{name: "sshd may not use IPv4", code: unitDropIn("ssh.service.d", "RestrictAddressFamilies=AF_UNIX AF_INET6"), says: nextSSHD},
			{name: "sshd serves one connection", code: `file("/etc/default/ssh", content = "SSHD_OPTS=-d\n")`, says: nextSSHD},
			{name: "sshd only tests its settings", code: `file("/etc/default/ssh", content = "SSHD_OPTS=-t\n")`, says: "its program ends"},
			{name: "its options end in a comment", code: `file("/etc/default/ssh", content = "SSHD_OPTS=-4 # only v4\n")`, says: "Extra argument #"},
			{name: "a watchdog kills it", code: unitDropIn("ssh.service.d", "WatchdogSec=1"), says: nextSSHD},
			{name: "it has the wrong type", code: unitDropIn("ssh.service.d", "Type=forking"), says: "never tells systemd that it is ready"},
			{name: "it has two commands", code: unitDropIn("ssh.service.d", "ExecStart=/usr/sbin/sshd -D"), says: "more than one ExecStart"},
			{name: "it requires a missing unit", code: unitDropIn("ssh.service.d", "[Unit]\nRequires=wg-quick@wg0.service"), says: "requires wg-quick@wg0.service"},
			{name: "a restarted sshd serves one connection", says: wasReverted,
				code: `service("ssh", subscribe = [file("/etc/default/ssh", content = "SSHD_OPTS=-d\n")])`},
			{name: "a restart makes /etc read-only", says: "could no longer write /etc",
				code: `service("ssh", subscribe = [` + unitDropIn("ssh.service.d", "ProtectSystem=full\nRestrictNamespaces=yes") + `])`},
		},
		"the start commands": {
			{name: "a mistyped path", code: unitDropIn("ssh.service.d", "ExecStartPre=/usr/bin/ture"), says: "ExecStartPre /usr/bin/ture ends with status 203"},
			{name: "one fails after the start", code: unitDropIn("sshd.service.d", "ExecStartPost=-/bin/ls /missing ; /bin/false"), says: "ExecStartPost /bin/false ends"},
			{name: "a condition is not met", code: unitDropIn("ssh.service.d", "ExecCondition=/bin/false"), says: "ExecCondition /bin/false ends"},
			{name: "sshd's own path is mistyped", code: unitDropIn("ssh.service.d", "ExecStart=\nExecStart=/usr/bin/sshd -D"), says: "ExecStart /usr/bin/sshd ends with status 203"},
			{name: "a script comes to fail", code: `file("/opt/prepare", content = "exit 1\n")`, says: "ExecStartPre /bin/sh ends with status 1",
				setup: `echo 'touch /etc/prepared' >/opt/prepare; cd /etc/systemd/system; mkdir -p ssh.service.d
					printf '[Service]\nExecStartPre=/bin/sh /opt/prepare\n' >ssh.service.d/a.conf`},
			{name: "the sandbox hinders an old one", code: unitDropIn("ssh.service.d", "ProtectSystem=full"), says: "ExecStartPre /bin/sh ends with status 1"},
			{name: "their folder is open to all", code: unitDropIn("ssh.service.d", "RuntimeDirectoryMode=0777"), says: "/usr/sbin/sshd ends with status 255"},
			{name: "they run as another user", code: unitDropIn("ssh.service.d", "User=nobody"), says: "would not run"},
		},
		"the account": {
			{name: "its key is replaced", data: "modules: [accounts]\naccounts: {users: [{name: admin, ssh_keys: " + strangerKey + "}]}", says: wasReverted},
			{name: "a mount hides its home", data: "modules: [mounts]\nmounts: {filesystems: {/home: {source: tmpfs, type: tmpfs}}}", says: wasReverted},
			{name: "an archive replaces its keys", code: `archive("/home/admin", source = "site:app.tar", owner = "www-data")`, says: wasReverted},
			{name: "its shell is nologin", code: `user("admin", shell = "/usr/sbin/nologin")`, says: wasReverted},
			{name: "its shell may not run", code: `file("/usr/bin/bash", mode = "0750")`, says: wasReverted},
			{name: "its shell exits at once", code: `file("/home/admin/.bashrc", content = "exit\n")`, says: wasReverted},
			{name: "logins are closed", code: `file("/run/nologin", content = "x")`, says: wasReverted},
			{name: "its keys are emptied on a full disk", code: `file("/home/admin/.ssh/authorized_keys", content = "")`, says: wasReverted,
				setup: `cd ~admin; cp -p .ssh/authorized_keys /run/keys; mount -t tmpfs -o size=16k,mode=755 tmpfs .ssh; cp -p /run/keys .ssh/authorized_keys
					systemd-run --unit filler sh -c 'while :; do cat /dev/zero >>/home/admin/.ssh/log 2>&-; sleep 0.02; done'`,
				cleanup: `systemctl stop filler; umount ~admin/.ssh`},
			{name: "its home is among plain files", code: `file("/srv/admin/.bashrc", content = "exit\n")`, says: wasReverted,
				setup: `cp -a ~admin /srv; sed -i s,/home/admin,/srv/admin, /etc/passwd`, cleanup: `sed -i s,/srv/admin,/home/admin, /etc/passwd`},
			{name: "its shell reads a plain file", code: `file("/opt/env.sh", content = "exit 1\n")`, says: wasReverted,
				setup: `touch /opt/env.sh; ln -s /opt/env.sh ~admin/.env; sed -i '1i . ~/.env' ~admin/.bashrc`, cleanup: `sed -i 1d ~admin/.bashrc`},
			{name: "its shell reads a file with an odd name", code: `file("/opt/my (app)/env.sh", content = "exit 1\n")`, says: wasReverted,
				setup: `mkdir "/opt/my (app)"; sed -i '1i . "/opt/my (app)/env.sh"' ~admin/.bashrc`, cleanup: `sed -i 1d ~admin/.bashrc`},
			{name: "logins are closed through a link", code: `file("/srv/maintenance", content = "x")`, says: wasReverted,
				setup: `ln -s /srv/maintenance /etc/nologin`, cleanup: `rm /etc/nologin`},
			{name: "its shell's package is removed", code: `package("tcsh", state = "absent")`, says: wasRefused,
				setup: `dpkg -i /var/lib/lab-repository/tcsh_*; usermod -s /bin/tcsh admin`},
		},
		"sudo": {
			{name: "a rule takes its rights away", says: wasReverted,
				data: "modules: [sudo]\nsudo: {rules: [{name: nothing, users: admin, runas: ALL, commands: ['!ALL']}]}"},
			{name: "sudo loses its set-ID bit through a link", code: `file("/bin/sudo", mode = "0755", follow = True)`, says: wasReverted},
			{name: "an included file includes a plain one", code: `file("/srv/rules", content = "admin ALL=(ALL) !ALL\n")`, says: wasReverted,
				setup: `touch /srv/rules; echo '@include /srv/rules' >/etc/rules; echo '@include /etc/rules' >/etc/sudoers.d/zz`, cleanup: `rm /etc/sudoers.d/zz`},
			{name: "its rules are a bind mount of plain files", code: `file("/srv/sudoers.d/zz", content = "admin ALL=(ALL) !ALL\n")`, says: wasReverted,
				setup: `cp -a /etc/sudoers.d /srv; mount --bind /srv/sudoers.d /etc/sudoers.d`, cleanup: `umount /etc/sudoers.d`},
			{name: "sudoers is purged", code: `directory("/etc/sudoers.d", purge = True)`, says: wasReverted},
			{name: "sudoers has a syntax error", code: `file("/etc/sudoers.d/x", content = "not sudoers\n", mode = "0440")`, says: "visudo -c fails"},
			{name: "the code that reads its rules is removed", code: fmt.Sprintf(`file(%q, state = "absent")`, sudoPolicy), says: wasReverted},
			{name: "its package is removed", code: fmt.Sprintf(`package(%q, state = "absent")`, sudoPackage), says: wasRefused},
			{name: "PAM denies everyone", code: `file("/etc/pam.d/common-account", content = "account requisite pam_deny.so\n")`, says: wasReverted},
			{name: "a service closes logins", says: wasReverted, code: `conf = file("/srv/gate.conf", content = "closed")
service("gate", subscribe = [conf])`, setup: `echo open >/srv/gate.conf
				printf '[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sh -c "grep open /srv/gate.conf && rm -f /run/nologin || touch /run/nologin"\n' \
					>/etc/systemd/system/gate.service; systemctl start gate`},
		},
	}
}

// declare makes code the body of the node's only module, and returns the node's data.
func (n soloNode) declare(t *testing.T, code string) string {
	t.Helper()
	n.site.Write(t, "modules/own/module.yaml", "description: Holds a test's resources.")
	n.site.Write(t, "modules/own/main.star", "def resources(config, node):\n    "+strings.ReplaceAll(code, "\n", "\n    ")+"\n")
	return "modules: [own]"
}

// letsAdminIn fails the test unless OpenSSH's client can log in and use sudo.
func (n soloNode) letsAdminIn(t *testing.T) {
	t.Helper()
	if out, err := n.lab.SSH("admin", n.Host, "sudo -n id -u"); err != nil || out != "0" {
		t.Fatalf("admin is locked out: %v: %s", err, out)
	}
}

func TestNoChangeLocksAHostOut(t *testing.T) {
	t.Parallel()
	const state = `nft list ruleset; sysctl net.ipv4.conf.all.arp_ignore; getent passwd
		find /etc/fstab /etc/ssh /etc/sudoers.d /etc/pam.d /etc/default /home -type f ! -name log ! -name '.sudo*' | sort | xargs sha256sum`
	var archive strings.Builder
	writer := tar.NewWriter(&archive)
	if err := writer.AddFS(fstest.MapFS{".ssh/authorized_keys": {Data: []byte("x"), Mode: 0o644}}); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}

	for group, ways := range lockouts() {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			n := startSolo(t)
			n.site.Write(t, "files/app.tar", archive.String())
			for _, way := range ways {
				t.Run(way.name, func(t *testing.T) {
					n.Run(t, way.setup)
					before := n.Run(t, state)
					if way.code != "" {
						way.data = n.declare(t, way.code)
					}
					n.refuse(t, way.data, way.says)

					n.letsAdminIn(t)
					if diff := cmp.Diff(before, n.Run(t, state)); diff != "" {
						t.Errorf("the host changed:\n%s", diff)
					}
					n.Run(t, `test ! -e /.suil-undo -a ! -e ~admin/.ssh/.suil-undo; `+way.cleanup)
					if group == "sshd" { // Its restarts would add up to systemd's start limit.
						n.Reboot(t)
						n.letsAdminIn(t)
					}
				})
			}
			// No way repairs what an earlier one left, so one boot finds what any of them broke.
			n.Reboot(t)
			n.letsAdminIn(t)
			n.AssertNoTrace(t)
		})
	}
}

func TestTheGuardLeavesWorkingSitesAlone(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	logins := func(code string, exit int) string {
		t.Helper()
		const count = `journalctl --sync; journalctl -u ssh | grep -c 'Accepted publickey' || true`
		before := n.Run(t, count)
		n.apply(t, n.declare(t, code)).Want(t, exit)
		return n.Run(t, `echo $(($(`+count+`) - $1))`, before)
	}
	const ordinary = `file("/etc/a", content = "x")
command("b", run = "touch /etc/b", creates = "/etc/b")
file("/var/large", content = "small", allow_loss = True)
file("/etc/ssh/ssh_known_hosts2", content = "", guard = False)`
	n.Run(t, `truncate -s 100M /var/large`)
	if got := fmt.Sprint(logins(ordinary, exitChanged), logins(ordinary, exitUnchanged), logins(`file("/srv/a/b", content = "x")`, exitChanged)); got != "211" {
		t.Errorf("a change, no change and a harmless change took %s logins, want 2, 1 and 1", strings.Split(got, ""))
	}

	// The next sshd sees the server's own address, and sudo reads a file that visudo finds too open.
	sound := n.apply(t, n.declare(t, sshdDropIn("AllowUsers admin@10.213.0.0/24")+`
file("/etc/sudoers.d/lax", content = "nobody ALL=(ALL) /bin/true\n")`)).Want(t, exitChanged)
	if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
		t.Errorf("no login was tried with the next sshd:\n%s%s", sound.Stdout, sound.Stderr)
	}

	const rules = "modules: [sudo]\nsudo: {rules: [{name: id, users: [nobody], commands: [/usr/bin/id]}]}"
	n.apply(t, rules).Want(t, exitChanged)
	n.Run(t, `echo edited >>/etc/sudoers.d/suil`)
	n.apply(t, rules).Want(t, exitChanged)
	n.Run(t, `! grep edited /etc/sudoers.d/suil`)

	n.refuse(t, n.declare(t, `conf = file("/etc/default/cron", content = "EXTRA_OPTS=--nonsense\n")
service("cron", running = True, subscribe = [conf])`), "h1: failed (apply)")
	n.Run(t, `grep nonsense /etc/default/cron`)

	n.apply(t, `modules: [files]
files: {files: {/etc/before: {content: x}, /run/nologin: {content: x, guard: no}, /etc/then: {content: x}}}`).Want(t, exitChanged, "guard = False")
	n.Run(t, `rm /etc/before /run/nologin /etc/then`)
	n.AssertNoTrace(t)
}

func TestWhatWasNotSeenUndoneIsUnknown(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Run(t, `echo old >/etc/kept`)
	n.refuse(t, n.declare(t, `file("/etc/kept", content = "new")
command("c", run = "echo half >/srv/f; kill -9 $PPID", creates = "/srv/done", guard = True)`), "h1: failed (unknown)", "from a console", "/etc/kept")
	n.prints(t, `cat /.suil-undo/*.kept`, "old")

	n.refuse(t, n.declare(t, `command("close", run = "touch /run/nologin", creates = "/run/nologin")`), "h1: failed (unknown)", "command[close]")
	n.AssertNoTrace(t)
}
