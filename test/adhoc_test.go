package test

import (
	"os"
	"path/filepath"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestExecLogsInOnceAndFetchReadsWhatOnlyRootCan(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	s := declaring(t, l, "this is not Starlark", h)
	h.Run(t, `echo 'echo >>/tmp/logins' >/etc/ssh/sshrc; head -c 5000000 /dev/urandom | base64 >/root/private; chmod 600 /root/private`)

	s.Suilctl(t, "exec", "--all", "--yes", "--shell", "--", "id -un | tee -a /run/ran").Want(t, 0, "succeeded (1 node)", "| root")
	wantOutput(t, h, "cat /run/ran; wc -l </tmp/logins", "root\n1")
	s.Suilctl(t, "exec", "--all", "--yes", "--user", "nobody", "--", "cat", "/root/private").Want(t, 1, "exit status 1", "Permission denied")

	dir := t.TempDir()
	s.Suilctl(t, "fetch", "--all", "--path", "/root/private", "--to", dir).Want(t, 0, "1 copied")
	if got, err := os.ReadFile(filepath.Join(dir, h.Name, "root/private")); err != nil || string(got) != h.ReadFile(t, "/root/private") {
		t.Errorf("the copy differs: %v", err)
	}
	h.AssertNoTrace(t)
}
