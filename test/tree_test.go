package test

import (
	"os"
	"path/filepath"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestFoldersAreSyncedFromDataAndPruned(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	h.Run(t, `mkdir -p /srv/www/uploads /srv/app/disk /srv/elsewhere; cd /srv
		echo mine >www/index.html; echo old >www/stale; echo kept >www/uploads/photo; ln -s ../elsewhere www/bin
		touch elsewhere/linked app/setuid; chmod 4755 app/setuid; ln elsewhere/linked app/linked; ln -s ../elsewhere app/link
		mount -t tmpfs none app/disk; touch app/disk/f; printf 'load a\nlisten db:1\n' >app.conf`)
	s := l.Site(t, map[string]string{
		"files/www/index.html": "new\n",
		"files/www/bin/run":    "#!/bin/sh\necho ran\n",
		"data/nodes/h1.yaml": `
modules: [files]
files:
  trees:
    /srv/www: {source: www, purge: true, exclude: [/uploads], owner: daemon, file_mode: "u=rwX,go=rX"}
  directories:
    /srv/app: {owner: daemon, mode: 0750, deep: true}
  files:
    /srv/app/state/seed: {content: first, replace: false}
    /srv/www/own: {content: own}
  lines:
    - {name: load, path: /srv/app.conf, line: load b, insert_after: ^load}
    - {name: port, path: /srv/app.conf, line: 'listen \1:2', match: '^listen (.*):', backrefs: true}
`,
	})
	if err := os.Chmod(filepath.Join(s.Dir, "files/www/bin/run"), 0o755); err != nil {
		t.Fatal(err)
	}

	s.Suilctl(t, "plan").Want(t, 0, "content of /srv/www/index.html", "-mine", "/srv/www/stale", "hard link elsewhere: /srv/app/linked")
	s.Suilctl(t, "apply", "--plan", "latest").Want(t, 0)
	wantOutput(t, h, `cd /srv; find www app elsewhere ! -type l -printf '%p %u %m\n' | LC_ALL=C sort; www/bin/run; cat app.conf`, `app daemon 750
app/disk root 1777
app/disk/f root 644
app/linked root 644
app/setuid daemon 750
app/state daemon 750
app/state/seed daemon 640
elsewhere root 755
elsewhere/linked root 644
www daemon 755
www/bin daemon 755
www/bin/run daemon 755
www/index.html daemon 644
www/own root 644
www/uploads root 755
www/uploads/photo root 644
ran
load a
load b
listen db:2`)
	s.Suilctl(t, "original", "h1", "/srv/www/index.html").Want(t, 0, "mine")
	s.Suilctl(t, "original", "h1", "/srv/www/stale").Want(t, 0, "old")

	h.Run(t, "echo edited >/srv/app/state/seed")
	applyExits(t, s, 0)

	s.Write(t, "data/nodes/h1.yaml", "modules: []\n")
	s.Suilctl(t, "apply", "--yes", "--prune").Want(t, 0)
	wantOutput(t, h, "cd /srv; ls www; cat app/state/seed app.conf", "index.html\nuploads\nedited\nload a\nlisten db:2")
}
