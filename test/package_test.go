package test

import (
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// checkPackages takes one host through the life of the .deb packages in two folders,
// and converges a second host from it.
func checkPackages(t *testing.T, l *lab.Lab, candidate, release string) {
	t.Helper()
	control, node := l.Hosts[0], l.Hosts[1]
	expect := func(h *lab.Host, script, want string) {
		t.Helper()
		if got := h.Run(t, script); got != want {
			t.Fatalf("on %s: %s\nprinted %q, want %q", h.Name, script, got, want)
		}
	}

	installDebs(t, control, candidate)
	expect(control, `systemctl show suild -p ActiveState -p UnitFileState --value`, "inactive\ndisabled")
	expect(control, `systemd-analyze verify --man=no suild.service 2>&1`, "")
	if lab.Suite() != lab.Debian11 { // Its systemd has no --threshold.
		control.Run(t, "systemd-analyze security --threshold=20 suild")
	}
	expect(control, `zcat /usr/share/man/man1/suilctl.1.gz /usr/share/man/man8/suild.8.gz | grep -c '^.TH SUIL'`, "2")
	expect(control, `bash -c '. /usr/share/bash-completion/completions/suilctl; complete -p suilctl' | grep -o __start_suilctl`, "__start_suilctl")

	// suilctl alone, with root's own key.
	control.Upload(t, l.Key, "/root/.ssh/id_ed25519", 0o600)
	control.Upload(t, l.KnownHosts, "/root/.ssh/known_hosts", 0o600)
	control.Run(t, `suilctl init /srv/site; rm /srv/site/data/nodes/local.yaml`)
	const nodeFile = "/srv/site/data/nodes/h2.yaml"
	control.WriteFile(t, nodeFile, `
modules: [files]
files: {files: {/etc/motd: {content: alone}}}
deployment: {ssh_user: admin, ssh_host: `+node.Address+`}
`, 0o644)
	control.Run(t, `suilctl apply --yes --site /srv/site`)
	expect(node, `cat /etc/motd`, "alone")

	// The service, set up as docs/guides/install.md says. Only its ssh_config knows the node's address.
	control.Run(t, `
		install -g suil -m 640 /root/.ssh/id_ed25519 /root/.ssh/known_hosts /etc/suil/ssh
		rm /root/.ssh/id_ed25519
		suilctl secret keygen /etc/suil/age.key; chgrp suil /etc/suil/age.key; chmod 640 /etc/suil/age.key
		printf '%s\n' SUIL_AGE_KEY_FILE=/etc/suil/age.key SUIL_SSH_CONFIG=/etc/suil/ssh_config SUIL_LISTEN=:7845 >>/etc/suil/suild.env
		printf 'Match host h2 exec true\n\tHostName %s\n' "$1" >/etc/suil/ssh_config
		systemctl enable --now suild`, node.Address)
	control.Await(t, `suilctl login "$1" --ca /var/lib/suil/ca.pem </var/lib/suil/admin.token`, control.Address)
	control.WriteFile(t, nodeFile, `
modules: [files]
files: {files: {/etc/motd: {mode: "0600", content: "`+control.Run(t, `echo served | suilctl secret encrypt --age-key-file /etc/suil/age.key`)+`"}}}
deployment: {ssh_user: admin, ssh_key: id_ed25519, ssh_known_hosts_file: known_hosts}
`, 0o644)
	control.Run(t, `cd /srv/site; suilctl push; suilctl apply --yes`)
	expect(node, `cat /etc/motd`, "served")
	node.AssertNoTrace(t)
	const process = `/proc/$(systemctl show suild -p MainPID --value)`
	expect(control, `stat -c %U `+process+`; grep -E '^(CapBnd|NoNewPrivs|Seccomp):' `+process+`/status | cut -f2`, "suil\n0000000000000000\n1\n2")
	control.Run(t, `runuser -u suil -- suild backup /var/tmp/suil.tar.gz --state /var/lib/suil`)

	// An upgrade restarts the service, with the same settings, login and history.
	const kept = `cat /etc/suil/suild.env; suilctl runs list --json`
	before, pid := control.Run(t, kept), control.Run(t, "echo "+process)
	installDebs(t, control, release)
	control.Await(t, `[ `+process+` != "$1" ] && suilctl runs list`, pid)
	expect(control, kept, before)
	node.WriteFile(t, "/etc/motd", "edited", 0o644)
	control.Run(t, `suilctl apply --yes`)
	expect(node, `cat /etc/motd`, "served")

	// A purge stops it, and leaves the store and the keys for the next installation.
	history := control.Run(t, `suilctl runs list --json`)
	control.Run(t, `apt-get purge -qq suild`)
	expect(control, `pgrep suild || true; find /etc/systemd /usr -name 'suild*'; find /etc/suil -name '*key' -o -name 'id_*' | sort`,
		"/etc/suil/age.key\n/etc/suil/ssh/id_ed25519")
	installDebs(t, control, release)
	control.Run(t, `echo SUIL_LISTEN=:7845 >>/etc/suil/suild.env; systemctl start suild`)
	control.Await(t, `suilctl runs list`)
	expect(control, `suilctl runs list --json`, history)
	if strings.Count(history, `"succeeded"`) != 2 {
		t.Errorf("the history is\n%s", history)
	}
}

// installDebs installs a folder's packages. apt refuses them if they sort before those installed.
func installDebs(t *testing.T, h *lab.Host, dir string) {
	t.Helper()
	debs, err := filepath.Glob(filepath.Join(dir, "*.deb"))
	if err != nil {
		t.Fatal(err)
	}
	for _, deb := range debs {
		h.Upload(t, deb, "/var/tmp/"+filepath.Base(deb), 0o644)
	}
	h.Run(t, `DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /var/tmp/*.deb; rm /var/tmp/*.deb`)
}
