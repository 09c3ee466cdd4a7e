package test

import (
	"strings"
	"testing"
)

func TestWhatGrantsAccessGoesWhenItLeavesTheData(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	key := "'" + strings.TrimSpace(n.ReadFile(t, "/home/admin/.ssh/authorized_keys")) + "'"
	n.Run(t, `useradd -m -G adm bob`)
	data := func(annsGroups string) string {
		return `
modules: [accounts, sudo, cron]
accounts:
  users:
    - {name: ann, groups: [` + annsGroups + `], password_hash: '$6$salt$hash', ssh_keys: [` + key + `]}
    - {name: bob, groups: [adm, staff]}
    - {name: cleo, group: sudo}
    - {name: admin, ssh_keys: [` + key + `]}
sudo:
  rules:
    - {name: ann, users: [ann], commands: [/usr/bin/id], nopasswd: yes}
    - {name: login, users: [admin, ann], commands: [ALL], nopasswd: yes}
cron: {jobs: [{name: job, schedule: '@daily', command: /bin/true}]}
`
	}
	n.apply(t, data("sudo, staff")).Want(t, exitChanged)
	n.Run(t, `gpasswd -a ann audio; gpasswd -d admin sudo || true; find /etc/sudoers.d -type f ! -name suil -delete`)
	n.apply(t, data("staff"), "--module", "accounts").Want(t, exitChanged, "- membership[ann:sudo]")
	n.prints(t, `id -Gn ann | tr ' ' '\n' | sort`, "ann audio staff")

	n.apply(t, "modules: []").Want(t, exitChanged)
	n.logsIn(t, "ann", false)
	n.letsAdminIn(t)
	n.prints(t, `set +e; id -Gn ann; id -Gn bob; passwd -S ann | cut -d' ' -f2; ls /etc/cron.d | grep -c suil; grep -v '^#' /etc/sudoers.d/suil | grep -c ann; true`, "ann audio bob adm L 0 0")
	n.site.Suilctl(t, "plan").Want(t, 0, "user[ann] (no longer managed: it stays on the node until --prune)", "membership[bob:adm]", "membership[cleo:sudo]", "rule for the user that Suil logs in as")

	n.site.Suilctl(t, "disown", "h1", "user[bob]", "file[/etc/nothing]").Want(t, 1, "no record of file[/etc/nothing]")
	n.site.Suilctl(t, "disown", "h1", "user[bob]").Want(t, 0, "membership[bob:adm]")
	n.Run(t, `echo '@daily true' | crontab -u ann -; userdel cleo; useradd -u 4444 cleo`)
	if pruned := n.apply(t, "modules: []", "--prune").Want(t, exitChanged, "- user[ann]"); strings.Contains(pruned.Stdout, "bob") {
		t.Errorf("what was disowned is still listed:\n%s", pruned.Stdout)
	}
	n.prints(t, `getent passwd ann bob cleo admin | cut -d: -f1; ls -d /home/ann`, "bob cleo admin /home/ann")
	n.site.Suilctl(t, "original", "h1", "/var/spool/cron/crontabs/ann").Want(t, 0, "@daily true")
	n.letsAdminIn(t)
}

func TestPruningUndoesEveryKindInReverse(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.site.Write(t, "modules/own/files/app.tar", appArchive(t, 0o755))
	const state = `set +e; cat /etc/passwd /etc/group /etc/fstab /etc/hosts; dpkg-query -W nginx 2>/dev/null | grep -c "	."; nft list tables
		find /srv /opt /etc/systemd/system /etc/sysctl.d /etc/nftables.d /root/.ssh -mindepth 1 2>/dev/null | grep -v nginx | sort; cat /root/.ssh/authorized_keys
		findmnt -n /mnt; systemctl list-units --all --no-legend 'app*'; pgrep -c sleep; true`
	n.Run(t, `touch /etc/fstab; ssh-keygen -q -t ed25519 -N '' -f /tmp/key`)
	before := n.Run(t, state)
	n.converge(t, n.declare(t, `group("app")
user("app", group = "app", system = True)
package("nginx")
directory("/srv/app", owner = "app")
file("/srv/app/etc/app.conf", content = "x", owner = "app")
archive("/opt/app", source = "app.tar")
line("hosts", path = "/etc/hosts", line = "127.0.0.9 app")
authorized_keys("root", keys = ["`+n.Run(t, `cat /tmp/key.pub`)+`"])
sysctl("net.ipv4.tcp_syncookies", value = 1)
mount("/mnt", source = "tmpfs", type = "tmpfs")
nft_table("app", content = "chain c { type filter hook input priority 0; tcp dport 9 drop; }")
file("/etc/systemd/system/app.service", content = "[Service]\nUser=app\nExecStart=/bin/sleep 1d\n[Install]\nWantedBy=multi-user.target\n")
service("app", running = True, enabled = True)
service("nginx", running = True, enabled = True)`))

	n.apply(t, "modules: []").Want(t, exitChanged, "- key[root:SHA256:", "nft_table[app] (no longer managed")
	n.site.Suilctl(t, "apply", "--yes", "--prune", "--module", "own").Want(t, 1)
	n.site.Suilctl(t, "plan", "--prune").Want(t, 0, "- package[nginx]", "- directory[/srv/app]", "- group[app]")
	n.prints(t, `systemctl is-active app nginx`, "active active")
	n.site.Suilctl(t, "apply", "--plan", "latest").Want(t, 0)
	if after := n.Run(t, state); after != before {
		t.Errorf("the host was\n%s\nand is\n%s", before, after)
	}
	if plan := n.site.Suilctl(t, "plan").Want(t, 0); strings.Contains(plan.Stdout, "no longer managed") {
		t.Errorf("something is still listed:\n%s", plan.Stdout)
	}
}
