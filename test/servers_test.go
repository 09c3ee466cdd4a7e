package test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/test/internal/lab"
)

// countedModule is steeredModule with a record, on the host, of every start of
// its work and of any other executor that was there at the time.
const countedModule = `
def resources(config, node):
    command("work", creates = "/run/done", run = """
        echo >>/run/starts
        while others=$(pgrep -c ^suil-executor); [ "$others" = 1 ] || echo "$others" >>/run/crowd; [ -e /run/hold ]; do sleep 1; done
        touch /run/done""")
    file("/etc/rolled-out", content = node.name)
`

// startShared starts a server of a shared database, and points the site's suilctl at it.
func startShared(t *testing.T, s *lab.Site, dir string, n int, args ...string) (kill func()) {
	t.Helper()
	address := fmt.Sprintf("127.0.0.1:%d", 7845+n)
	suild := s.Command(t, "suild", append(args, "--state", filepath.Join(dir, fmt.Sprint(n)), "--listen", address)...)
	suild.Stderr = t.Output()
	kill = background(t, suild)
	lab.Await(t, func() error {
		// Whichever server it is, the first one's token and CA serve.
		token, err := os.ReadFile(filepath.Join(dir, "0", "admin.token"))
		if err != nil {
			return err
		}
		s.Env = append(s.Env, "SUIL_SERVER="+address, "SUIL_CA="+filepath.Join(dir, "0", "ca.pem"), "SUIL_TOKEN="+strings.TrimSpace(string(token)))
		if r := s.Suilctl(t, "revisions"); r.Code != 0 {
			return errors.New(r.Stderr)
		}
		return nil
	})
	return kill
}

// It is not parallel: a server that other tests starve of the processor is taken for dead.
func TestRolloutOutlivesAServerAndARestartOfItsDatabase(t *testing.T) {
	l := lab.Start(t, 30)
	postgres := testpg.Start(t)
	database, dir := postgres.Database(t), t.TempDir()
	s := steeredSite(t, l)
	s.Write(t, "modules/steered/main.star", countedModule)
	var kills []func()
	for n := range 3 {
		kills = append(kills, startShared(t, s, dir, n, "--store", database, "--store-key", filepath.Join(dir, "store.key"), "--capacity", "4"))
	}
	awaitSQL := func(sql, want string) {
		t.Helper()
		lab.Await(t, func() error {
			if got, err := testpg.Query(database, sql); err != nil || got != want {
				return fmt.Errorf("%s: got %q (%w), want %q", sql, got, err, want)
			}
			return nil
		})
	}

	// The first wave fills all three servers, and waits.
	firstWave := l.Hosts[9:21]
	for _, h := range firstWave {
		h.Run(t, "touch /run/hold")
		s.Write(t, "data/nodes/"+h.Name+".yaml", "modules: [steered]\nlabels: {wave: first}\n")
	}
	s.Write(t, "data/common.yaml", "deployment: {ssh_user: admin}\nrollout: {waves: [12], max_failures: 4, order: [{labels: {wave: first}}]}\n")
	s.Suilctl(t, "push").Want(t, 0)
	apply := s.Command(t, "suilctl", "apply", "--yes")
	var printed strings.Builder
	apply.Stdout, apply.Stderr = &printed, &printed
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	for _, h := range firstWave {
		h.Await(t, "test -e /run/starts")
	}

	kills[0]()
	awaitSQL("SELECT count(*) FROM convergence_runs WHERE failure_reason = 'interrupted'", "4")
	postgres.Crash()
	for _, h := range firstWave[:6] {
		h.Run(t, "rm /run/hold")
	}
	postgres.Boot(t)
	for _, h := range firstWave[6:] {
		h.Run(t, "rm /run/hold")
	}
	if err := apply.Wait(); apply.ProcessState.ExitCode() != 1 {
		t.Fatalf("the apply ended with %v:\n%s", err, &printed)
	}
	wantLatestRun(t, s, "failed: 26 changed, 4 failed, 0 untried")
	awaitSQL("SELECT count(*), count(DISTINCT resource_id), count(finished_at) FROM convergence_runs", "30|30|30")

	s.Suilctl(t, "runs", "resume", "--yes").Want(t, 0)
	wantLatestRun(t, s, "succeeded: 4 changed, 0 failed, 0 untried")
	wantRolledOut(t, l.Hosts, true)
	for _, h := range l.Hosts {
		if got := h.Run(t, "wc -l </run/starts; cat /run/crowd 2>/dev/null || true"); got != "1" {
			t.Errorf("%s: want its work started once and no second executor, got %q", h.Name, got)
		}
	}
}
