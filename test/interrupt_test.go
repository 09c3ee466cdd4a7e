package test

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// gate stops a run at the step named in /run/hold, until that file goes.
const gate = `#!/bin/sh
while grep -qsx "$1" /run/hold; do touch /run/held; sleep 0.05; done
`

// The service copies its configuration as it starts, which shows whether it restarted.
const gatedUnit = `[Unit]
StartLimitIntervalSec=0
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/bin/gate restart
ExecStart=/bin/cp /srv/app.conf /run/loaded
`

// gatedResources passes the gate at each step of a run. Its verb is the version.
const gatedResources = `
version = "%s"
conf = file("/srv/app.conf", content = (version + "\n") * 50000, validate = ["gate", "validate", "%%s"])
command("migrate", run = "gate command; touch /srv/" + version,
    unless = "gate observe; test -e /srv/{0} && gate verify".format(version))
service("app", running = True, subscribe = [conf])
check("healthy", run = ["gate", "check"])
`

func TestARunCutAtAnyStepLosesNothing(t *testing.T) {
	t.Parallel()
	cuts := []struct {
		name string
		cut  func(*testing.T, *lab.Host, *exec.Cmd)
	}{
		{"executor killed", func(t *testing.T, h *lab.Host, _ *exec.Cmd) { t.Helper(); killExecutor(t, h) }},
		{"link cut", func(t *testing.T, h *lab.Host, _ *exec.Cmd) { t.Helper(); h.Run(t, "pkill -KILL -u admin '^sshd'") }},
		{"suilctl killed", func(t *testing.T, _ *lab.Host, apply *exec.Cmd) {
			t.Helper()
			if err := apply.Process.Kill(); err != nil {
				t.Fatal(err)
			}
		}},
	}
	l := lab.Start(t, len(cuts))
	for i, c := range cuts {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := l.Hosts[i]
			h.WriteFile(t, "/usr/local/bin/gate", gate, 0o755)
			h.WriteFile(t, "/etc/systemd/system/app.service", gatedUnit, 0o644)
			previous := "first"
			s := declaring(t, l, fmt.Sprintf(gatedResources, previous), h)
			applyExits(t, s, exitChanged)

			for _, step := range []string{"observe", "validate", "command", "restart", "check", "verify"} {
				redeclare(t, s, fmt.Sprintf(gatedResources, step))
				cutAt(t, s, h, step, func(apply *exec.Cmd) { c.cut(t, h, apply) })
				if got := h.Run(t, "uniq -c /srv/app.conf"); got != "50000 "+previous && got != "50000 "+step {
					t.Fatalf("after a cut at %s the file holds %q", step, got)
				}
				// What a killed executor staged, or kept for an undo, stays until the next apply.
				if c.name != "executor killed" {
					h.AssertNoTrace(t)
				}

				s.Suilctl(t, "apply", "--yes").Want(t, 0)
				wantOutput(t, h, "uniq -c /run/loaded", "50000 "+step)
				h.AssertNoTrace(t)
				previous = step
			}
			applyExits(t, s, exitUnchanged)
			h.AssertNoTrace(t)
		})
	}
}

// cutAt starts an apply, cuts it at a step, and waits until both of its ends have gone.
func cutAt(t *testing.T, s *lab.Site, h *lab.Host, step string, cut func(apply *exec.Cmd)) {
	t.Helper()
	h.Run(t, `rm -f /run/held; echo "$1" >/run/hold`, step)
	var output strings.Builder
	apply := s.Command(t, "suilctl", "apply", "--yes")
	apply.Stdout, apply.Stderr = &output, &output
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	h.Await(t, "test -e /run/held")
	cut(apply)
	err := apply.Wait()
	// With a change yet to be confirmed, the node is reverted or unknown.
	said := regexp.MustCompile(`interrupted|failed \((reverted|unknown)\)`).MatchString(output.String())
	if err == nil || (apply.ProcessState.Exited() && !said) {
		t.Fatalf("an apply cut at %s ended with %v:\n%s", step, err, &output)
	}
	h.Run(t, "rm /run/hold")
	h.Await(t, "! pgrep -f '[s]uil-executor|/bin/[g]ate'")
}

// executorPID is a script that prints the number of the executor's process.
const executorPID = `pgrep -n -f '^[^ ]*/[s]uil-executor'`

func killExecutor(t *testing.T, h *lab.Host) {
	t.Helper()
	h.Run(t, "kill -KILL $("+executorPID+")")
}

func TestAFirewallThatResetsTheConnectionIsUndone(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	s := declaring(t, l, `nft_table("wall", content = "chain input { type filter hook input priority 0; tcp dport 22 reject with tcp reset; }")`, h)
	s.Suilctl(t, "apply", "--yes").Want(t, 1, "failed (reverted)")
	wantOutput(t, h, "nft list tables", "")
	h.AssertNoTrace(t)
}
