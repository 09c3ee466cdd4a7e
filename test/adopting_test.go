package test

import (
	"os/exec"
	"testing"

	"suil.dev/suil/internal/testkit/guide"
	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

func TestTheGuideAdoptsTwoHostsThatWereSetUpByHand(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 2)
	h1, h2 := l.Hosts[0], l.Hosts[1]
	for _, h := range l.Hosts {
		h.Run(t, `useradd -m -u 1500 -G sudo -s /bin/bash -p '$6$salt$hash' alice
			install -d -o alice ~alice/.ssh; install -o alice ~admin/.ssh/authorized_keys ~alice/.ssh
			echo '5 4 * * * root /usr/local/bin/backup' >/etc/cron.d/backup
			printf '#!/bin/sh\n# written by hand\n' >/usr/local/bin/backup`)
	}
	h2.Run(t, `useradd -m -u 1600 bob`)
	const theirs = `grep -E '^(alice|bob):' /etc/passwd /etc/shadow; id -Gn alice; cat /etc/cron.d/backup ~alice/.ssh/authorized_keys`
	before := h2.Run(t, theirs)

	guide.Run(t, "adopting.md", func(script string) *exec.Cmd {
		const programs = `suilctl() { "$0" "$@"; }; ssh() { command ssh -n -F "$SUIL_SSH_CONFIG" "$@"; }` + "\n"
		shell, site := l.Command("sh", "-c", programs+script, testbin.Program(t, testbin.Suilctl)), l.Site(t, nil)
		shell.Dir, shell.Env = site.Dir, site.Env
		return shell
	})

	wantOutput(t, h2, theirs, before)
	const state = `set +e; systemctl is-active worker; getent passwd deploy | cut -d: -f3; ls /etc/sudoers.d | grep suil; stat -c %a /etc/shadow; grep -c tar /usr/local/bin/backup`
	wantOutput(t, h1, state, "active\n1700\nsuil\n640\n1")
	wantOutput(t, h2, state, "inactive\n640\n1")
	if out, err := l.SSH("alice", h2, "true"); err != nil {
		t.Errorf("alice can no longer log in: %v: %s", err, out)
	}
}
