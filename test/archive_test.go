package test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"suil.dev/suil/test/internal/lab"
)

// appArchive returns a tar archive from 2020, whose bin/run has this mode.
func appArchive(t *testing.T, mode int64) string {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, mode := range map[string]int64{"bin/run": mode, "own.conf": 0o644, "edited.conf": 0o644, "sample": 0o644} {
		err := w.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: 4, ModTime: time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)})
		if _, writeErr := io.WriteString(w, "tar\n"); errors.Join(err, writeErr) != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

func TestAnArchiveManagesWhatItMadeAndNoMore(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	h.Run(t, "mkdir -p /srv/shared/bin")
	s := declaring(t, l, "pass", h)
	release := func(owner string, mode int64) {
		s.Write(t, "modules/app/files/app.tar", appArchive(t, mode))
		redeclare(t, s, fmt.Sprintf(`
archive("/srv/shared", source = "app.tar", owner = %q)
archive("/opt/app", source = "app.tar", owner = %[1]q)
file("/opt/app/own.conf", content = "own\n")
file("/opt/app/sample", state = "absent")
line("edit", path = "/opt/app/edited.conf", line = "edit")`, owner))
		s.Suilctl(t, "apply", "--yes").Want(t, 0)
		applyExits(t, s, 0)
	}
	const owners = "stat -c '%U %a' /srv/shared /srv/shared/bin /srv/shared/bin/run /opt/app /opt/app/bin /opt/app/bin/run"

	release("daemon", 0o644)
	wantOutput(t, h, owners, "root 755\nroot 755\ndaemon 644\ndaemon 755\ndaemon 755\ndaemon 644")
	wantOutput(t, h, "cd /opt/app; date -u -r bin/run +%FT%T; cat own.conf edited.conf; ls", "2020-01-02T03:04:05\nown\ntar\nedit\nbin\nedited.conf\nown.conf")

	release("nobody", 0o755)
	h.Run(t, "chmod 4777 /opt/app/bin/run")
	applyExits(t, s, exitChanged)
	wantOutput(t, h, owners, "root 755\nroot 755\nnobody 755\nnobody 755\nnobody 755\nnobody 755")
}
