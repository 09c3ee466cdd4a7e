package test

import (
	"os/exec"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

// startStuckApply starts an apply, and returns once it is running a command that lasts
// until /run/go-on exists on h1.
func startStuckApply(t *testing.T, l *lab.Lab) (apply *exec.Cmd, output *strings.Builder) {
	t.Helper()
	s := deployedSite(t, l, "")
	s.Write(t, "modules/marker/main.star", `def resources(config, node):
    command("wait", run = "touch /run/stuck; until [ -e /run/go-on ]; do sleep 0.1; done", creates = "/run/go-on")
`)
	apply, output = s.Command(t, testbin.Suilctl, "apply", "--yes"), new(strings.Builder)
	apply.Stdout, apply.Stderr = output, output
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	l.Hosts[0].Await(t, "test -e /run/stuck")
	return apply, output
}

func TestNodeLockOutlastsAKilledServerAndNoLonger(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	if out, err := l.SSH("admin", h, "flock -n /proc/1/fd true"); err == nil {
		t.Errorf("a user without root took the node's lock: %s", out)
	}
	first, _ := startStuckApply(t, l)
	h.Run(t, "systemctl daemon-reexec")

	second := deployedSite(t, l, "")
	second.Suilctl(t, "apply", "--yes").Want(t, 1, "the node is locked by run ")
	second.Suilctl(t, "plan").Want(t, 0)

	if err := first.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = first.Wait()
	second.Suilctl(t, "apply", "--yes").Want(t, 1, "the node is locked by run ")

	h.Run(t, "touch /run/go-on")
	h.AssertNoTrace(t)
	second.Suilctl(t, "apply", "--yes").Want(t, 0)
}

func TestBothEndsGiveUpOnASilentLink(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	apply, output := startStuckApply(t, l)

	h.Cut(t)
	h.Run(t, "touch /run/go-on")
	if err := apply.Wait(); err == nil || !strings.Contains(output.String(), "stopped answering") {
		t.Errorf("the apply ended with %v:\n%s", err, output)
	}
	h.AssertNoTrace(t)

	h.Reconnect(t)
	deployedSite(t, l, "").Suilctl(t, "apply", "--yes").Want(t, 0)
}

func TestACommandEndsWithItsExecutorButWhatAnEarlierOneStartedLivesOn(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	redeclare(t, s, `
command("start", run = "(while echo tick; do touch /run/alive; sleep 0.1; done) & touch /run/started", creates = "/run/started")
command("migrate", run = "su admin -c 'sleep 1234'; touch /run/done", creates = "/run/done")
`)
	apply := s.Command(t, testbin.Suilctl, "apply", "--yes")
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	h.Await(t, "pgrep -fx 'sleep 1234'")
	killExecutor(t, h)
	if apply.Wait() == nil {
		t.Error("the apply succeeded")
	}
	wantOutput(t, h, "flock -w 60 /proc/1/fd pgrep -fx 'sleep 1234' || echo ended; ls /run/done 2>/dev/null || true", "ended")
	for range 2 {
		h.Run(t, "rm /run/alive")
		h.Await(t, "test -e /run/alive")
	}
}
