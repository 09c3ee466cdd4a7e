package test

import (
	"slices"
	"strings"
	"testing"
)

func TestFirstContactByPasswordSetsUpKeysAndChecksAURL(t *testing.T) {
	t.Parallel()
	const password = "first c0ntact's"
	n := startSolo(t)
	key := strings.TrimSpace(n.ReadFile(t, "/root/.ssh/authorized_keys"))
	n.Run(t, `useradd -m vendor; echo "vendor:$1" | chpasswd; echo 'vendor ALL=(ALL) ALL' >/etc/sudoers.d/vendor; rm ~admin/.ssh/authorized_keys
		printf 'PasswordAuthentication no\nKbdInteractiveAuthentication yes\n' >/etc/ssh/sshd_config.d/00-vendor.conf; systemctl restart ssh
		echo '127.0.0.1 only.on.the.node' >>/etc/hosts
		systemd-run systemd-socket-activate -l 127.0.0.1:8080 --inetd -a sh -c 'sed -n "/^.$/q"; printf "HTTP/1.0 200 OK\r\n\r\nready"'`, password)
	n.site.Write(t, "modules/app/module.yaml", "description: A check.\n")
	n.site.Write(t, "modules/app/main.star", "def resources(config, node):\n    check('up', http = 'http://only.on.the.node:8080/', contains = 'ready')\n")
	data := "modules: [accounts, app]\naccounts: {users: [{name: admin, ssh_keys: '" + key + "'}]}\n"

	// ssh runs this for every login, with the environment that any child would get.
	config := n.site.Dir + "/ssh_config"
	n.site.Write(t, "ssh_config", "Match exec \"env >>"+n.site.Dir+"/children\"\nMatch all\nInclude "+n.lab.SSHConfig+"\n")
	plain := append(slices.Clip(n.site.Env), "SUIL_SSH_CONFIG="+config)

	n.site.Env = append(slices.Clip(plain), "SUIL_SSH_PASSWORD=mistyped")
	n.apply(t, data, "--bootstrap-user", "vendor").Want(t, exitFailed, "refused the password too")
	n.Await(t, `test "$(journalctl -u ssh | grep -c 'PAM: Authentication failure')" = 1`)

	n.site.Env = append(slices.Clip(plain), "SUIL_SSH_PASSWORD="+password)
	printed := n.site.Suilctl(t, "runs", "resume", "--yes", "--idempotency-key", "k").Want(t, 0)
	n.prints(t, `cut -d' ' -f1,2 ~admin/.ssh/authorized_keys | grep ^ssh`, strings.Join(strings.Fields(key)[:2], " "))
	if strings.Contains(printed.Stdout+printed.Stderr, password) {
		t.Errorf("the password was printed:\n%s", printed.Stdout)
	}
	found, _ := n.lab.Command("grep", "-rlF", "SUIL_SSH_CONFIG", n.site.Dir).Output()
	leaked, _ := n.lab.Command("grep", "-rlF", "-e", password, "-e", "SUIL_SSH_PASSWORD", n.site.Dir).Output()
	if !strings.Contains(string(found), "/children") || len(leaked) > 0 {
		t.Errorf("a child's environment is in %q, and the password in %q", found, leaked)
	}

	n.site.Env = plain
	n.apply(t, data).Want(t, exitUnchanged)
}
