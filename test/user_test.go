package test

import (
	"strings"
	"testing"
)

func TestUsersAndGroups(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	const hash = "$6$salt$IxDD3jeSOb5eB1CX5LBsqZFVkJdido3OUILO5Ifz5iwMuTS4XMS130MTSuDDl3aCI6WouIL9AjRbLCelDCy.g."
	converges(t, s, `
user("ann", uid = 2001, group = "ops", groups = ["sudo"], home = "/srv/ann's $(home)", comment = "--Ann Ó")
user("ops", system = True)
group("ops", gid = 2000)
`)
	wantOutput(t, h, `getent passwd ann | cut -d: -f3-6; getent shadow ann | cut -d: -f2; stat -c %U /srv/ann*; id -gn ops; ls /home`,
		"2001:2000:--Ann Ó:/srv/ann's $(home)\n*\nann\nops\nadmin")

	// usermod would refuse uid and home now, even unchanged.
	h.Run(t, `systemd-run -q --uid ann --unit stubborn sh -c 'trap "" TERM; sleep infinity'; echo '@daily true' | crontab -u ann -`)
	h.Await(t, "pgrep -u ann sleep")
	redeclare(t, s, `user("ann", uid = 2005)`)
	s.Suilctl(t, "plan").Want(t, 1, "the uid or home of ann cannot change while it runs process")
	redeclare(t, s, `user("ann", uid = 2001, home = "/srv/ann's $(home)", groups = ["users"], shell = "/bin/bash", password_hash = "`+hash+`")`)
	if run := s.Suilctl(t, "apply", "--yes", "--json").Want(t, 0, "password_hash"); strings.Contains(run.Stdout+run.Stderr, hash[8:20]) {
		t.Errorf("the hash was shown:\n%s", run.Stdout)
	}
	wantOutput(t, h, "id -Gn ann; getent shadow ann | cut -d: -f2", "ops users\n"+hash)

	converges(t, s, `user("ann", groups = ["users"], exclusive_groups = True)`+"\n"+`group("ops", gid = 2002)`)
	wantOutput(t, h, "id -G ann", "2002 100")

	converges(t, s, `
group("ops", state = "absent")
user("ann", group = "ops", state = "absent")
user("ops", state = "absent")
`)
	wantOutput(t, h, "getent passwd ann || getent passwd ops || getent group ops || pgrep -u 2001 || ls /var/spool/cron/crontabs; ls -d /srv/ann*", "/srv/ann's $(home)")
}

func TestTheLoginUserCanStillLogIn(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	h.Run(t, "gpasswd -a admin sudo")
	fails(t, s, `user("admin", groups = [], exclusive_groups = True)`, "would lose its right to sudo")
	fails(t, s, `user("admin", state = "absent")`, "log in as another")
	fails(t, s, `user("admin", shell = "/usr/sbin/nologin", groups = ["users"])`, "reverted")
	wantOutput(t, h, "id -Gn admin; getent passwd admin | cut -d: -f7", "admin sudo\n/bin/bash")
}

func TestAccountsFromADirectoryAreSeenAndNeverShadowed(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	h.Install(t, "libnss-extrausers")
	h.WriteFile(t, "/var/lib/extrausers/passwd", "far:x:7001:7000::/home/far:/bin/sh\n", 0o644)
	h.WriteFile(t, "/var/lib/extrausers/group", "faraway:x:7000:\n", 0o644)
	h.Run(t, `sed -i -E '/^(passwd|group):/s/$/ extrausers/' /etc/nsswitch.conf`)

	converges(t, s, `
group("faraway")
user("far", group = "faraway", groups = ["users"])
file("/srv/far", content = "", owner = "far", group = "faraway")
`)
	fails(t, s, `user("far", shell = "/bin/bash", groups = ["users"])`, "comes from a directory")
	wantOutput(t, h, "grep ^far /etc/passwd /etc/group || stat -c %u:%g /srv/far; id -Gn far", "7001:7000\nfaraway users")
}
