package scale

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/test/internal/simulated"
)

// BenchmarkSchedule has a real suild meet, audit, converge and then hold a fleet of
// simulated nodes. The interval is shortened until the schedule asks for -rate runs
// a second; 10,000 nodes at 30 minutes would ask for 5.6.
func BenchmarkSchedule(b *testing.B) {
	f, s := simulate(b, *nodes)
	f.server = s.serve(b, b.TempDir())
	edited := f.names[len(f.names)/2]

	need(b, b.Run("facts", func(b *testing.B) {
		f.measure(b, func() { f.suilctl(b, "facts") }).reportPer(b, len(f.names))
	}))

	// No node is held at a revision yet, so each run looks up the facts of today.
	f.schedule(b, true)
	need(b, b.Run("audits", func(b *testing.B) { f.hold(b, len(f.names)/10) }))

	f.schedule(b, false)
	need(b, b.Run("apply", func(b *testing.B) {
		f.measure(b, func() { f.suilctl(b, "apply", "--yes") }).reportPer(b, len(f.names))
	}))

	f.schedule(b, true)
	for round := 1; round <= *rounds; round++ {
		need(b, b.Run(fmt.Sprint("round=", round), func(b *testing.B) { f.hold(b, len(f.names)) }))
	}
	if least := f.nodes.FewestSessions(); least < 2+*rounds-1 { // A round may end just before a node's turn.
		b.Fatalf("a node had only %d sessions", least)
	}
	if written := f.nodes.Written(); written != 0 {
		b.Fatalf("%d files were written to nodes that matched", written)
	}

	// Every node looks up the address, and the port is in each of this node's files.
	f.write(b, nodeFile(edited), f.nodeData(edited, len(f.names))+"app: {port: 9090}\n")
	f.schedule(b, false)
	need(b, b.Run("apply-after-an-edit", func(b *testing.B) {
		f.measure(b, func() { f.suilctl(b, "apply", "--yes") }).reportPer(b, len(f.names))
	}))
	if written := f.nodes.Written(); written != 65 {
		b.Fatalf("%d files were written, want the 65 of one node", written)
	}
	f.wantConverged(b, len(f.names))
}

// TestSimulatedNodesKeepToTheProtocol spares the benchmark a long wait for timeouts,
// when the server's side has changed.
func TestSimulatedNodesKeepToTheProtocol(t *testing.T) {
	f, s := simulate(t, 2)
	s.suilctl(t, "apply", "--yes")
	s.write(t, nodeFile(f.names[0]), f.nodeData(f.names[0], 0)+"app: {port: 9090}\n")
	s.suilctl(t, "apply", "--yes")
	if written := f.nodes.Written(); written != 65 {
		t.Errorf("%d files were written, want the 65 of one node", written)
	}
}

// fleet is simulated nodes and, once it is started, their server.
type fleet struct {
	*server
	names []string
	nodes *simulated.Fleet
	key   string
}

func simulate(tb testing.TB, count int) (*fleet, *site) {
	tb.Helper()
	f := &fleet{names: nodeNames(count), key: filepath.Join(tb.TempDir(), "key")}
	public, err := loopback.NewKey(f.key)
	check(tb, err)
	f.nodes, err = simulated.Start(f.names, public)
	check(tb, err)
	tb.Cleanup(func() { f.nodes.Close() })

	s := newSite(tb, nil)
	s.env = append(s.env, "SUIL_SSH_CONFIG=none")
	for i, name := range f.names {
		s.write(tb, nodeFile(name), f.nodeData(name, i))
	}
	s.write(tb, "data/modules/app.yaml", "app:\n  routers: !LOOKUP {field: facts.network.ipv4, nodes: 'n0000[01]'}\n")
	s.write(tb, "data/common.yaml", f.deployment())
	return f, s
}

// nodeData adds the login by which the simulation tells its nodes apart.
func (*fleet) nodeData(name string, number int) string {
	return nodeData(number) + "deployment: {ssh_user: " + name + "}\n"
}

func (f *fleet) deployment() string {
	return fmt.Sprintf("deployment: {ssh_host: 127.0.0.1, ssh_port: %d, ssh_key: %q, ssh_host_key: %q}\n", f.nodes.Port, f.key, f.nodes.HostKey)
}

// schedule turns the schedule on, or turns it off and waits for its last runs.
func (f *fleet) schedule(b *testing.B, on bool) {
	b.Helper()
	common := f.deployment()
	if on {
		common += fmt.Sprintf("schedule: {interval: %.0fs}\n", max(1, float64(len(f.names)) / *rate))
	}
	f.write(b, "data/common.yaml", common)
	f.catchUp(b)
	for sessions := -1; !on && sessions != f.nodes.Sessions(); time.Sleep(3 * time.Second) {
		sessions = f.nodes.Sessions()
	}
}

// hold measures the next so many scheduled runs, as the nodes count them.
func (f *fleet) hold(b *testing.B, runs int) {
	b.Helper()
	start := f.nodes.Sessions()
	c := f.measure(b, func() {
		f.await(b, func() bool { return f.nodes.Sessions() >= start+runs })
	})
	c.reportPer(b, f.nodes.Sessions()-start)
	if log := read(b, f.log); strings.Contains(log, "node failed") || strings.Contains(log, "level=ERROR") {
		b.Fatalf("suild has logged a failure:\n%s", tail(log))
	}
}
