//go:build race

package test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

// waitingModule keeps a node's first apply running until its home has the file "proceed".
const waitingModule = `
def resources(config, node):
    home = node.vars["home"]
    command("wait", cwd = home, creates = home + "/done",
            run = "touch started; until [ -e proceed ]; do sleep 0.1; done; touch done")
    file(home + "/motd", content = node.vars["motd"])
`

func TestAFleetRunHasNoDataRace(t *testing.T) {
	t.Parallel()
	f := startRaceFleet(t, "n1", "n2", "n3", "n4", "n5", "n6")
	f.push(t, "first")

	// A watcher joins the rollout while its canary is still running.
	var applied bytes.Buffer
	apply := f.command(t, "apply", "--yes", "--waves", "1,2,100%")
	apply.Stdout, apply.Stderr = &applied, &applied
	background(t, apply)
	f.awaitFile(t, "n1/started", "")
	watch := f.command(t, "runs", "watch", "--json")
	stdout, err := watch.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	background(t, watch)
	events := bufio.NewReader(stdout)
	if _, err := events.Peek(1); err != nil {
		t.Fatal(err)
	}
	for _, node := range f.nodes {
		f.write(t, node+"/proceed", "")
	}
	watched, err := io.ReadAll(events)
	if err := errors.Join(err, watch.Wait(), apply.Wait()); err != nil {
		t.Fatalf("%v\n%s", err, &applied)
	}
	for kind, want := range map[string]int{"wave_started": 3, "node_finished": len(f.nodes), "run_finished": 1} {
		if got := strings.Count(string(watched), fmt.Sprintf(`"kind":%q`, kind)); got != want {
			t.Errorf("the watcher saw %d %s events, want %d", got, kind, want)
		}
	}

	// The schedule repairs every node, while the ledger is being read.
	for _, node := range f.nodes {
		f.write(t, node+"/motd", "edited")
	}
	lab.Await(t, func() error {
		f.suilctl(t, "status")
		if drift := f.suilctl(t, "drift", "--csv"); strings.Count(drift, "/motd") < len(f.nodes) {
			return fmt.Errorf("the schedule has repaired only\n%s", drift)
		}
		return nil
	})
	for _, node := range f.nodes {
		f.awaitFile(t, node+"/motd", "first")
	}

	// A second rollout competes with the schedule for the nodes.
	f.push(t, "second")
	f.suilctl(t, "apply", "--yes", "--waves", "50%")
	for _, node := range f.nodes {
		f.awaitFile(t, node+"/motd", "second")
	}
}

// raceFleet is a race build of suild and its loopback nodes. Its folder holds the
// site, the server's state and a home for each node.
type raceFleet struct {
	dir   string
	nodes []string
	env   []string // the whole environment of suild and suilctl
}

func startRaceFleet(t *testing.T, nodes ...string) *raceFleet {
	t.Helper()
	f := &raceFleet{dir: t.TempDir(), nodes: nodes}
	f.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.dir, "SUIL_SSH_CONFIG=none"}
	f.write(t, "site/data/common.yaml", "deployment: {ssh_host: 127.0.0.1, ssh_user: test, ssh_key: key, sudo: no}\nschedule: {interval: 2s}\n")
	f.write(t, "site/modules/waiting/module.yaml", "description: Waits for the test.\n")
	f.write(t, "site/modules/waiting/main.star", waitingModule)
	key, err := loopback.NewKey(filepath.Join(f.dir, "key"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range nodes {
		f.write(t, name+"/motd", "")
		home := filepath.Join(f.dir, name)
		node, err := loopback.Start(home, key)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { node.Close() })
		f.write(t, "site/data/nodes/"+name+".yaml",
			fmt.Sprintf("role: all\nvars: {home: %q}\ndeployment: {ssh_port: %d, ssh_host_key: %q}\n", home, node.Port, node.HostKey))
	}
	f.startSuild(t)
	return f
}

// startSuild starts the server. When the test ends, it stops the server and reports any race.
func (f *raceFleet) startSuild(t *testing.T) {
	t.Helper()
	state := filepath.Join(f.dir, "state")
	log, err := os.Create(filepath.Join(f.dir, "suild.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	suild := exec.Command(testbin.RaceSuild(t), "--state", state, "--credentials", f.dir, "--listen", "127.0.0.1:0", "--log-format", "json")
	suild.Env, suild.Stderr = f.env, log
	if err := suild.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, node := range f.nodes {
			f.write(t, node+"/proceed", "") // After a failure, a node may still be waiting.
		}
		stopped := errors.Join(suild.Process.Signal(syscall.SIGTERM), suild.Wait())
		logged, err := os.ReadFile(log.Name())
		if err := errors.Join(stopped, err); err != nil || t.Failed() || bytes.Contains(logged, []byte("DATA RACE")) {
			t.Errorf("suild ended with %v, and logged:\n%s", err, logged)
		}
	})

	listening := regexp.MustCompile(`"address":"(127\.0\.0\.1:\d+)"`)
	lab.Await(t, func() error {
		logged, logErr := os.ReadFile(log.Name())
		token, tokenErr := os.ReadFile(filepath.Join(state, "admin.token"))
		address := listening.FindSubmatch(logged)
		if address == nil || tokenErr != nil {
			return errors.Join(errors.New("suild is not serving"), logErr, tokenErr)
		}
		f.env = append(f.env, "SUIL_SERVER="+string(address[1]), "SUIL_CA="+filepath.Join(state, "ca.pem"),
			"SUIL_TOKEN="+strings.TrimSpace(string(token)))
		return nil
	})
}

// push makes current a revision in which every node's motd has the text.
func (f *raceFleet) push(t *testing.T, motd string) {
	t.Helper()
	f.write(t, "site/data/roles/all.yaml", "modules: [waiting]\nvars: {motd: "+motd+"}\n")
	f.suilctl(t, "push")
}

func (f *raceFleet) command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testbin.Program(t, testbin.Suilctl), args...)
	cmd.Dir, cmd.Env = filepath.Join(f.dir, "site"), f.env
	return cmd
}

func (f *raceFleet) suilctl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := f.command(t, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("suilctl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func (f *raceFleet) write(t *testing.T, path, content string) {
	t.Helper()
	path = filepath.Join(f.dir, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func (f *raceFleet) awaitFile(t *testing.T, path, want string) {
	t.Helper()
	lab.Await(t, func() error {
		got, err := os.ReadFile(filepath.Join(f.dir, path))
		if err == nil && string(got) != want {
			return fmt.Errorf("%s holds %q, want %q", path, got, want)
		}
		return err
	})
}
