package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
)

func TestAnApplyOutlivesAHangUpAndAClosedLog(t *testing.T) {
	dir := t.TempDir()
	pipe, done := filepath.Join(dir, "pipe"), filepath.Join(dir, "done")
	must(t, syscall.Mkfifo(pipe, 0o600))
	site := folderOf(t, map[string]string{
		"data/common.yaml":          "deployment: {transport: local, sudo: no}\n",
		"data/nodes/localhost.yaml": "modules: [wait]\n",
		"modules/wait/module.yaml":  "description: Waits.\n",
		"modules/wait/main.star":    fmt.Sprintf("def resources(config, node):\n    command('wait', run = %q, creates = %q)\n", "cat "+pipe+" >"+done, done),
	})
	suild := exec.CommandContext(t.Context(), testbin.Program(t, "suild"), "--site", site, "--listen", "127.0.0.1:0", "--log-format", "json")
	suild.Env = []string{"PATH=" + os.Getenv("PATH"), "SUIL_NODE_LOCK=" + t.TempDir()}
	stderr, err := suild.StderrPipe()
	must(t, err)
	must(t, suild.Start())
	var entry struct{ Address string }
	for log := bufio.NewScanner(stderr); entry.Address == "" && log.Scan(); {
		must(t, json.Unmarshal(log.Bytes(), &entry))
	}
	must(t, stderr.Close())

	go func() {
		if writer, err := os.OpenFile(pipe, os.O_WRONLY, 0); err == nil { // It returns once the command runs.
			_ = suild.Process.Signal(syscall.SIGHUP) // It fails only if suild has died, which the apply reports.
			writer.Close()
		}
	}()
	apply := exec.Command(testbin.Program(t, "suilctl"), "apply", "--yes", "--server", entry.Address, "--ca", filepath.Join(site, ".suil/ca.pem"))
	apply.Dir, apply.Env = dir, []string{"HOME=" + dir, "SUIL_TOKEN=" + strings.TrimSpace(read(t, site, ".suil/admin.token"))}
	if out, err := apply.CombinedOutput(); err != nil {
		t.Errorf("the apply ended with %v:\n%s", err, out)
	}
	read(t, done)
	must(t, suild.Process.Signal(syscall.SIGTERM))
	must(t, suild.Wait())
}
