package test

import (
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// stageSELinux makes a host look as if SELinux were enforcing. The lab's kernel cannot
// load a policy, so its tools are stand-ins, which note their calls in /run/selinux.
func stageSELinux(t *testing.T, h *lab.Host) {
	t.Helper()
	h.Run(t, `mkdir -p /run/fs/cgroup /run/fs/selinux; echo 1 >/run/fs/selinux/enforce; touch /run/selinux
		mount --rbind /sys/fs/cgroup /run/fs/cgroup; mount --rbind /run/fs /sys/fs`)
	for name, script := range map[string]string{
		"selinuxenabled": `true`,
		"getenforce":     `echo Enforcing`,
		"restorecon":     `shift; printf '%s\n' "$@" >>/run/selinux`,
	} {
		h.WriteFile(t, "/usr/local/sbin/"+name, "#!/bin/sh\n"+script+"\n", 0o755)
	}
}

func TestEveryPathThatIsMadeAnewGetsItsLabel(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	h.Run(t, `cd /srv; ln -s old moved; ln -s kept link; echo old >kept`)
	stageSELinux(t, h)

	converges(t, s, `
file("/srv/a/b/new", content = "1")
symlink("/srv/moved", target = "a")
file("/srv/link", content = "1", follow = False)
file("/srv/kept", content = "new", mode = "0600")
`)
	wantOutput(t, h, "xargs </run/selinux", "/srv/a /srv/a/b /srv/a/b/new /srv/moved /srv/link")
}

func TestSELinuxLearnsOfSSHDsNewPortFirst(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	stageSELinux(t, n.Host)
	const data = "modules: [ssh]\nssh: {settings: {Port: [22, 443, 2222, 3001]}}"

	n.refuse(t, data, "install policycoreutils-python-utils")
	n.Run(t, `[ ! -e /etc/ssh/sshd_config.d/00-suil.conf ]`)

	n.WriteFile(t, "/usr/local/sbin/semanage", `#!/bin/sh
case "$2 $7" in
--list*)
	echo 'http_port_t                    tcp      80, 443, 2222'
	echo "ssh_port_t                     tcp      $(awk '/^--/ {printf "%s, ", $2}' /run/selinux)3000-3005, 22" ;;
'--add 443') exit 1 ;;
*) echo "$2 $7" >>/run/selinux ;;
esac
`, 0o755)
	n.converge(t, data)
	n.prints(t, "grep -v ^/etc/s /run/selinux; grep -nm1 sshd_config /run/selinux | cut -d: -f1", "--add 2222 --modify 443 3")
}

func TestFirewalldOpensSSHDsNewPortOnlyWhereItAllowsSSH(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Install(t, "firewalld")
	n.Run(t, `systemctl start firewalld`)
	n.Await(t, `firewall-cmd --state`)
	n.Run(t, `firewall-cmd --permanent --zone=external --remove-service=ssh
		firewall-cmd --permanent --zone=external --add-rich-rule='rule family="ipv4" source address="192.0.2.0/24" service name="ssh" accept'
		firewall-cmd --permanent --zone=home --add-source=198.51.100.0/24
		firewall-cmd --permanent --zone=home --add-port=2200/tcp
		firewall-cmd --permanent --zone=block --add-port=22/tcp
		firewall-cmd --reload; firewall-cmd --zone=public --add-port=7000/tcp`)
	wantOnlyTheNewPortOpen := func() {
		t.Helper()
		lab.Await(t, func() error { return dialWithin(t.Context(), n.lab, n.Host, "2222") })
		if dialWithin(t.Context(), n.lab, n.Host, "2200") == nil {
			t.Error("a port that had a rule of its own was opened to all")
		}
	}

	n.converge(t, "modules: [ssh]\nssh: {settings: {Port: [22, 2200, 2222]}}")
	wantOnlyTheNewPortOpen()
	n.prints(t, `firewall-cmd --zone=public --query-port=7000/tcp; firewall-cmd --zone=external --list-ports
		firewall-cmd --zone=external --list-rich-rules | grep -c '192.0.2.0/24.*2222'; firewall-cmd --permanent --zone=block --list-ports`, "yes 1 22/tcp 2222/tcp")

	n.Reboot(t)
	n.Await(t, `firewall-cmd --state`)
	wantOnlyTheNewPortOpen()
}
