package daemon_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/serve/daemon"
)

// onBothStores runs a test on a server with two nodes that is not started yet.
func onBothStores(t *testing.T, test func(*fixture)) {
	t.Helper()
	t.Parallel()
	t.Run("bolt", func(t *testing.T) { test(newFixture(t, 2)) })
	t.Run("postgres", func(t *testing.T) {
		b := newFixture(t, 2)
		b.config.Store = testpg.Start(t).Database(t)
		test(b)
	})
}

func (b *fixture) wantEnforcement(node, want string) {
	b.Helper()
	listed := must(suilv1.NewLedgerServiceClient(b.conn).ListMachines(b.ctx, &suilv1.ListMachinesRequest{Targets: only(node)}))(b)
	if got := listed.GetMachines()[0]; enumword.Of(got.GetEnforcement()) != want {
		b.Errorf("%s is %s (%s), want %s", node, got.GetEnforcement(), got.GetEnforcementDetail(), want)
	}
}

// converge does at once what the schedule would do to n1.
func (b *fixture) converge() outcome {
	b.Helper()
	started := must(suilv1.NewScheduleServiceClient(b.conn).ConvergeNode(b.ctx, &suilv1.ConvergeNodeRequest{Node: "n1"}))(b)
	return b.watch(started.GetRun().GetId())
}

// rarely is a schedule that leaves the timing of runs to the test.
const rarely = "schedule: {interval: 100000h, splay: 0s}\n"

func TestTheScheduleKnowsAMachineByTheHostKeyThatItPresents(t *testing.T) {
	onBothStores(t, func(b *fixture) {
		b.addToCommon(rarely)
		b.start().want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1")}), "succeeded: n1 changed")

		// n1's own login stops working, and its new deployment leads to n2's machine.
		moved := filepath.Join(b.config.Credentials, "moved")
		b.check(os.Rename(filepath.Join(b.config.Credentials, "key"), moved))
		other := string(must(os.ReadFile(filepath.Join(b.site, "data/nodes/n2.yaml")))(b))
		b.write("data/nodes/n1.yaml", strings.Replace(other, "deployment: {", "deployment: {ssh_key: "+moved+", ", 1))
		b.restart()
		b.remove("n1", "motd")
		b.want(b.converge(), "failed: n1 unreachable")
		b.wantEnforcement("n1", "other_machine")
		b.wantMotd("", "")
	})
}

// backUp returns a function that stops the server, and gives it the store as it is now, without Suil's help.
func (b *fixture) backUp() (restore func()) {
	if b.config.Store == "" {
		file := filepath.Join(b.TempDir(), "backup")
		b.check(daemon.Backup(b.config, file))
		return func() {
			b.config.State = b.TempDir()
			b.check(exec.Command("tar", "-xzf", file, "-C", b.config.State).Run())
		}
	}
	dump := must(exec.Command("pg_dump", "--clean", b.config.Store).Output())(b)
	return func() {
		load := exec.Command("psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", b.config.Store)
		load.Stdin = strings.NewReader(string(dump))
		if out, err := load.CombinedOutput(); err != nil {
			b.Fatalf("psql: %v\n%s", err, out)
		}
	}
}

func TestARestoredServerDoesNotRollTheFleetBack(t *testing.T) {
	onBothStores(t, func(b *fixture) {
		b.addToCommon(rarely)
		b.start().want(b.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed, n2 changed")
		restore := b.backUp()
		b.setMotd("second")
		b.want(b.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed, n2 changed")
		b.stop()
		b.wait()
		restore()

		b.start().want(b.converge(), "succeeded: n1 unchanged")
		b.wantEnforcement("n1", "restored")
		b.wantMotd("second", "second")

		b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n1")}), "succeeded: n1 unchanged")
		b.restart()
		b.wantEnforcement("n1", "on")
		b.wantEnforcement("n2", "restored")

		b.stop()
		b.wait()
		b.check(daemon.MarkRestored(b.Context(), b.config)) // As after going back to a snapshot, which leaves no trace.
		b.start().wantEnforcement("n1", "restored")
	})
}

func TestAChangedHostKeyIsAnotherMachine(t *testing.T) {
	b := newFixture(t, 0)
	b.addToCommon(rarely)
	key := must(loopback.NewKey(filepath.Join(b.config.Credentials, "own")))(t)
	b.check(os.Mkdir(b.home("n1", ""), 0o700))
	first, rebuilt := must(loopback.Start(b.home("n1", ""), key))(t), must(loopback.Start(b.home("n1", ""), key))(t)
	defer rebuilt.Close()
	deploy := func(port int) {
		b.addNode("n1", fmt.Sprintf("ssh_key: %s, ssh_port: %d, ssh_host_key: %q", filepath.Join(b.config.Credentials, "own"), port, first.HostKey))
	}
	deploy(first.Port)
	b.start().want(b.run(&suilv1.StartRunRequest{Mode: apply}), "succeeded: n1 changed")
	first.Close()
	deploy(rebuilt.Port)
	b.restart()
	b.want(b.converge(), "failed: n1 unreachable")
	b.wantEnforcement("n1", "other_machine")
}
