package upgrade_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// forever is a time that does not run out, as a flag takes it.
const forever = "36500d"

// server is a suild in a process of its own, and the suilctl that talks to it.
type server struct {
	*testing.T
	programs string // the folder of suilctl and suild
	state    string
	database string // empty for a store in state
	env      []string

	process *exec.Cmd
	address string
}

func newServer(t *testing.T, programs, database string) *server {
	t.Helper()
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "SUIL_SSH_CONFIG=none"}
	s := &server{T: t, programs: programs, state: t.TempDir(), database: database, env: env}
	t.Cleanup(func() { s.stop(syscall.SIGKILL) })
	return s
}

func (s *server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.programs, program), args...)
	cmd.Dir, cmd.Env = s.state, slices.Clone(s.env)
	return cmd
}

func (s *server) suild(args ...string) *exec.Cmd {
	return s.command("suild", append(args, "--state", s.state, "--store", s.database)...)
}

// start starts suild, which keeps all detail unless the flags say otherwise.
func (s *server) start(flags ...string) {
	s.Helper()
	log := must(os.Create(filepath.Join(s.TempDir(), "log")))(s.T)
	defer log.Close()
	s.Cleanup(func() {
		if s.Failed() {
			s.Logf("suild's log:\n%s", must(os.ReadFile(log.Name()))(s.T))
		}
	})
	usual := []string{"--listen", "127.0.0.1:0", "--credentials", credentialsDir, "--log-format", "json", "--retention", forever}
	s.process = s.suild(append(usual, flags...)...)
	s.process.Stderr = log
	check(s.T, s.process.Start())
	await(s.T, "suild listens", func() bool {
		for line := range bytes.Lines(must(os.ReadFile(log.Name()))(s.T)) {
			var entry struct{ Msg, Address string }
			if err := json.Unmarshal(line, &entry); err != nil && bytes.HasSuffix(line, []byte("\n")) {
				s.Fatalf("suild did not start: %s", line)
			}
			if entry.Msg == "listening" {
				s.address = entry.Address
				return true
			}
		}
		return false
	})
}

func (s *server) stop(signal syscall.Signal) {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Signal(signal) // It may have ended already.
		_ = s.process.Wait()
	}
	s.process = nil
}

func (s *server) caFile() string { return filepath.Join(s.state, "ca.pem") }

func (s *server) adminToken() string {
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.state, "admin.token")))(s.T)))
}

// result is how a call of suilctl ended.
type result struct {
	status         int
	stdout, stderr string
}

func (s *server) try(args ...string) result {
	s.Helper()
	cmd := s.command("suilctl", args...)
	cmd.Env = append(cmd.Env, "SUIL_SERVER="+s.address, "SUIL_CA="+s.caFile(), "SUIL_TOKEN="+s.adminToken())
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// suilctl returns what a command prints, which must exit with this status.
func (s *server) suilctl(status int, args ...string) string {
	s.Helper()
	r := s.try(args...)
	if r.status != status {
		s.Fatalf("suilctl %s exited with %d, want %d:\n%s%s", strings.Join(args, " "), r.status, status, r.stdout, r.stderr)
	}
	return r.stdout
}

// list returns the array that a command prints.
func list[T any](s *server, args ...string) (items []T) {
	s.Helper()
	check(s.T, json.Unmarshal([]byte(s.suilctl(0, append(args, "--json")...)), &items))
	return items
}

// row is the part of a ledger row that these tests read.
type row struct {
	Node, Trigger, Status string
	StartedAt             time.Time `json:"started_at"`
	ReportRef             string    `json:"report_ref"`
}

// scheduledSince returns the rows of the schedule's runs on a node, newest first.
// One that is still going has no status.
func (s *server) scheduledSince(since time.Time, node string) []row {
	s.Helper()
	return slices.DeleteFunc(list[row](s, "rows", node, "--limit", "0"), func(r row) bool {
		return r.Trigger != "interval" || r.StartedAt.Before(since)
	})
}

// awaitScheduled waits until n such runs have ended with a status.
func (s *server) awaitScheduled(since time.Time, node string, n int, status string) {
	s.Helper()
	await(s.T, "the schedule has left "+node+" "+status, func() bool {
		return len(slices.DeleteFunc(s.scheduledSince(since, node), func(r row) bool { return r.Status != status })) >= n
	})
}
