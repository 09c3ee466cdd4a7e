package test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// steeredModule waits while a host has /run/hold, and fails if it has /run/broken.
const steeredModule = `
def resources(config, node):
    command("work", creates = "/run/done",
            run = "touch /run/started; while [ -e /run/hold ]; do sleep 0.1; done; [ ! -e /run/broken ] && touch /run/done")
    file("/etc/rolled-out", content = node.name)
`

func steeredSite(t *testing.T, l *lab.Lab) *lab.Site {
	t.Helper()
	s := l.Site(t, map[string]string{
		"modules/steered/module.yaml": "description: Does what the test tells it.\n",
		"modules/steered/main.star":   steeredModule,
	})
	for _, h := range l.Hosts {
		s.Write(t, "data/nodes/"+h.Name+".yaml", "modules: [steered]\n")
	}
	return s
}

// background starts a program, and returns a way to kill -9 it.
func background(t *testing.T, cmd *exec.Cmd) (kill func()) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // It may have ended already.
	t.Cleanup(kill)
	return kill
}

// startSuild starts a server on the lab's own loopback, and points the site's suilctl at it.
func startSuild(t *testing.T, s *lab.Site, state string) (kill func()) {
	t.Helper()
	suild := s.Command(t, "suild", "--state", state)
	suild.Stderr = t.Output()
	kill = background(t, suild)
	lab.Await(t, func() error {
		token, err := os.ReadFile(filepath.Join(state, "admin.token"))
		if err != nil {
			return err
		}
		s.Env = append(s.Env, "SUIL_SERVER=127.0.0.1:7845", "SUIL_CA="+filepath.Join(state, "ca.pem"), "SUIL_TOKEN="+strings.TrimSpace(string(token)))
		if r := s.Suilctl(t, "revisions"); r.Code != 0 {
			return errors.New(r.Stderr)
		}
		return nil
	})
	return kill
}

// wantLatestRun compares the latest run's state and counts with a line of text.
func wantLatestRun(t *testing.T, s *lab.Site, want string) {
	t.Helper()
	var shown struct {
		Run struct {
			State  string
			Counts struct{ Changed, Failed, Pending int }
		}
	}
	if err := json.Unmarshal([]byte(s.Suilctl(t, "runs", "show", "latest", "--json").Want(t, 0).Stdout), &shown); err != nil {
		t.Fatal(err)
	}
	counts := shown.Run.Counts
	if got := fmt.Sprintf("%s: %d changed, %d failed, %d untried", shown.Run.State, counts.Changed, counts.Failed, counts.Pending); got != want {
		t.Fatalf("the run is %q, want %q", got, want)
	}
}

func wantRolledOut(t *testing.T, hosts []*lab.Host, want bool) {
	t.Helper()
	for _, h := range hosts {
		if got, _ := h.Try("cat /etc/rolled-out"); (got == h.Name) != want {
			t.Errorf("%s has %q in /etc/rolled-out", h.Name, got)
		}
	}
}

func TestRolloutHaltsAtItsCanaryAndResumesWithoutItsClient(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 20)
	s := steeredSite(t, l)
	startSuild(t, s, t.TempDir())
	s.Suilctl(t, "push").Want(t, 0)

	canary, inSecondWave, inLastWave := l.Hosts[0], l.Hosts[9], l.Hosts[1] // h1, h10 and h2
	canary.Run(t, "touch /run/broken")
	s.Suilctl(t, "apply", "--yes", "--waves", "1,25%,100%").Want(t, 1, "h20")
	wantLatestRun(t, s, "halted: 0 changed, 1 failed, 19 untried")
	wantRolledOut(t, l.Hosts, false)

	canary.Run(t, "rm /run/broken")
	inSecondWave.Run(t, "touch /run/hold")
	killClient := background(t, s.Command(t, "suilctl", "runs", "resume", "--yes"))
	inSecondWave.Await(t, "test -e /run/started")
	killClient()
	wantRolledOut(t, []*lab.Host{inLastWave}, false)

	early := s.Command(t, "suilctl", "runs", "watch", "--json")
	stdout, err := early.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	background(t, early)
	events := bufio.NewReader(stdout)
	if _, err := events.Peek(1); err != nil {
		t.Fatal(err)
	}
	inSecondWave.Run(t, "rm /run/hold")
	seenEarly, err := io.ReadAll(events)
	if seenLate := s.Suilctl(t, "runs", "watch", "--json").Want(t, 0, "run_finished").Stdout; err != nil || seenLate != string(seenEarly) {
		t.Errorf("one watcher saw\n%s\nand the other (%v)\n%s", seenLate, err, seenEarly)
	}
	wantLatestRun(t, s, "succeeded: 20 changed, 0 failed, 0 untried")
	wantRolledOut(t, l.Hosts, true)
}

func TestKilledServerLeavesAnInterruptedRunToResume(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 2)
	cut := l.Hosts[0]
	for _, server := range []string{"suild", "embedded"} {
		for _, h := range l.Hosts {
			h.Run(t, "rm -f /run/started /run/done /etc/rolled-out")
		}
		cut.Run(t, "touch /run/hold")
		s, state := steeredSite(t, l), t.TempDir()
		killServer := func() {}
		if server == "suild" {
			killServer = startSuild(t, s, state)
			s.Suilctl(t, "push").Want(t, 0)
		}
		killClient := background(t, s.Command(t, "suilctl", "apply", "--yes", "--waves", "1"))
		cut.Await(t, "test -e /run/started")
		killServer()
		killClient()
		cut.Run(t, "rm /run/hold")
		cut.AssertNoTrace(t)

		if server == "suild" {
			startSuild(t, s, state)
		}
		wantLatestRun(t, s, "interrupted: 0 changed, 1 failed, 1 untried")
		s.Suilctl(t, "runs", "show", "latest", cut.Name).Want(t, 0, "the server died")
		s.Suilctl(t, "runs", "resume", "--yes").Want(t, 0)
		wantRolledOut(t, l.Hosts, true)
	}
}
