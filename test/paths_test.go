package test

import (
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestAwkwardPaths(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	h.Install(t, "acl", "attr")
	h.Run(t, "useradd -m ann")
	_, key := newSSHKey(t, "")

	for _, c := range []struct {
		name, prepare, declare string
		// refused says that the apply fails, and says is what it prints either way.
		refused bool
		says    string
		// check prints want afterwards.
		check, want string
	}{{
		name:    "a full disk keeps the old file",
		prepare: "mkdir /srv/full; mount -t tmpfs -o size=64k none /srv/full; echo old >/srv/full/f",
		declare: `file("/srv/full/f", content = "x" * 400000)`,
		refused: true, says: "ENOSPC",
		check: "ls -A /srv/full; cat /srv/full/f", want: "f\nold",
	}, {
		name:    "a write keeps no hold on its disk",
		prepare: "mkdir /srv/brief; mount -t tmpfs none /srv/brief",
		declare: `
file("/srv/brief/f", content = "new")
command("umount", run = "umount /srv/brief && printf new >/srv/brief/f", only_if = "mountpoint /srv/brief")`,
		check: "mountpoint /srv/brief || true", want: "/srv/brief is not a mountpoint",
	}, {
		name:    "a link is written through or replaced as told",
		prepare: "cd /srv; echo old >real1; echo old >real2; ln -s real1 through; ln -s real2 replaced",
		declare: `
file("/srv/through", content = "new\n", follow = True)
line("x", path = "/srv/replaced", line = "new", follow = False)`,
		check: "cd /srv; readlink through; cat real1 real2 replaced", want: "real1\nnew\nold\nold\nnew",
	}, {
		name:    "other hard links keep the old content",
		prepare: "echo old >/srv/one; ln /srv/one /srv/other",
		declare: `file("/srv/one", content = "new\n")`,
		says:    "2 hard links",
		check:   "cat /srv/one /srv/other", want: "new\nold",
	}, {
		name:    "a bind-mounted file is written in place",
		prepare: "echo a longer old text >/srv/outside; touch /srv/bound; mount --bind /srv/outside /srv/bound",
		declare: `file("/srv/bound", content = "new\n", mode = "0664")`,
		says:    "not atomically",
		check:   "cat /srv/outside; stat -c %a /srv/outside", want: "new\n664",
	}, {
		name:    "a purge spares what is managed through a bind mount",
		prepare: "mkdir /srv/a /srv/b; echo mine >/srv/a/keep; touch /srv/a/other; mount --bind /srv/a /srv/b",
		declare: `file("/srv/b/keep", mode = "0644")` + "\n" + `directory("/srv/a", purge = True)`,
		check:   "cat /srv/a/*", want: "mine",
	}, {
		name:    "set-ID bits survive a change of owner",
		prepare: "touch /srv/managed /srv/unmanaged; chmod 6755 /srv/managed /srv/unmanaged",
		declare: `
file("/srv/managed", owner = "ann", mode = "6755")
file("/srv/unmanaged", owner = "ann", content = "new")`,
		check: "stat -c '%U %a' /srv/managed /srv/unmanaged", want: "ann 6755\nann 6755",
	}, {
		name: "a rewrite keeps ACLs and attributes and inherits none",
		prepare: `mkdir /srv/acl; cd /srv/acl; touch plain rich; setfacl -d -m u:nobody:rw .
			setfacl -m u:ann:r rich; setfattr -n user.origin -v kept rich`,
		declare: `
file("/srv/acl/plain", content = "new")
file("/srv/acl/rich", content = "new")`,
		check: "cd /srv/acl; getfacl -c plain rich | grep '^user:[a-z]'; getfattr --only-values -n user.origin rich",
		want:  "user:ann:r--\nkept",
	}, {
		name: "a purge crosses neither links nor mounts",
		prepare: `mkdir -p /srv/precious /srv/purged/tree/deep /srv/purged/mount; cd /srv/purged; touch /srv/precious/f tree/deep/f "$(printf 'caf\351')"
			ln -s /srv/precious link; ln -s /srv/precious tree/link; mount --bind /srv/precious mount`,
		declare: `
directory("/srv/purged", purge = True, recursive = True)
file("/srv/purged/managed")`,
		says:  "/srv/purged/tree/deep/f",
		check: "ls /srv/precious; ls /srv/purged", want: "f\nmanaged\nmount",
	}, {
		name:    "a user's link cannot lead root to another's files",
		prepare: "mkdir /srv/victim; runuser -u ann -- ln -s /srv/victim /home/ann/config",
		declare: `file("/home/ann/config/f", content = "x", owner = "ann")`,
		refused: true, says: "refusing to follow",
		check: "ls -A /srv/victim",
	}, {
		name:    "a user's link to their own directory is followed",
		prepare: "runuser -u ann -- sh -c 'mkdir ~/v2; ln -s v2 ~/current'",
		declare: `file("/home/ann/current/f", content = "x")`,
		check:   "cat /home/ann/v2/f", want: "x",
	}, {
		name:    "keys are not written through a link",
		prepare: "mkdir /srv/keys; ln -s /srv/keys /home/ann/.ssh",
		declare: `authorized_keys("ann", keys = ["""` + key + `"""])`,
		refused: true, says: "is a symlink",
		check: "rm /home/ann/.ssh; ls -A /srv/keys; stat -c %U /srv/keys", want: "root",
	}, {
		name:    "new keys are the user's own",
		declare: `authorized_keys("ann", keys = ["""` + key + `"""])`,
		check:   "stat -c '%U %a' /home/ann/.ssh /home/ann/.ssh/authorized_keys", want: "ann 700\nann 600",
	}, {
		name:    "the key in use cannot be taken away",
		prepare: "cp ~admin/.ssh/authorized_keys /srv/admin-keys",
		declare: `authorized_keys("admin", keys = ["""` + key + `"""], exclusive = True)`,
		refused: true, says: "reverted",
		check: "cmp ~admin/.ssh/authorized_keys /srv/admin-keys",
	}, {
		name: "a command and its condition run as their user",
		declare: `
command("note", run = 'echo "$(id -un) $PWD $HOME $WORD $(cat)" >note', unless = "test -O note",
    user = "ann", cwd = "/home/ann/v2", env = {"WORD": "$(no)"}, stdin = "in")`,
		check: "cat /home/ann/v2/note", want: "ann /home/ann/v2 /home/ann $(no) in",
	}} {
		t.Run(c.name, func(t *testing.T) {
			h.Run(t, c.prepare)
			s := declaring(t, l, c.declare, h)
			if c.refused {
				s.Suilctl(t, "apply", "--yes").Want(t, 1, c.says)
			} else {
				applyExits(t, s, exitChanged, c.says)
			}
			wantOutput(t, h, c.check, c.want)
		})
	}
	h.AssertNoTrace(t)
}
