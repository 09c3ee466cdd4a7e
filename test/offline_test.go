package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

func TestHostConvergesItselfFromTheManualsTimer(t *testing.T) {
	t.Parallel()
	root, err := testbin.Root()
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(root, "docs/guides/offline.md"))
	if err != nil {
		t.Fatal(err)
	}
	h := lab.Start(t, 1).Hosts[0]
	h.Run(t, "mkdir -p /srv/site/data/nodes /srv/site/data/roles")
	h.Upload(t, testbin.Program(t, "suilctl"), "/usr/local/bin/suilctl", 0o755)
	h.Upload(t, testbin.Executor(t), "/usr/local/bin/suil-executor", 0o755)
	h.WriteFile(t, "/srv/site/data/common.yaml", "", 0o644)
	h.WriteFile(t, "/srv/site/data/roles/kiosk.yaml", "modules: [files]\nfiles: {files: {/etc/motd: {content: kiosk}}}\n", 0o644)
	for _, file := range regexp.MustCompile("(?s)\n# (/\\S+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		h.WriteFile(t, strings.ReplaceAll(file[1], "kiosk1", h.Name), file[2], 0o644)
	}

	const converged = "grep -qx kiosk /etc/motd && systemctl show suil -p ActiveState | grep -qx ActiveState=inactive"
	h.Run(t, "systemctl enable --now suil.timer")
	h.Await(t, converged)
	h.WriteFile(t, "/etc/motd", "edited", 0o644)
	h.Reboot(t)
	h.Await(t, converged)
	if history := h.Run(t, "suilctl --site /srv/site --state /var/lib/suil runs list"); strings.Count(history, "succeeded") != 2 {
		t.Errorf("the history is\n%s", history)
	}
}
