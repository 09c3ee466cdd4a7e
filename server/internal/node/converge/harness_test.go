package converge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/download"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/testkit/testpayload"
)

// node is a temporary folder that a real executor converges, with a catalogue
// to build up and a store.
type node struct {
	t       testing.TB
	dir     string
	target  transport.Target
	catalog *catalog.Catalog
	job     converge.Job
	login   converge.Login

	memory    converge.Memory
	saveError error
	events    []*suilv1.Event
	// onEvent, if set, receives each event as it happens.
	onEvent func(*suilv1.Event)
	// onCall, if set, runs after each call that is not a stream, such as Stop.
	onCall func()
	// session is the latest run's, and calls how many round trips that made.
	session *transport.Session
	calls   int
	// readOnly is what the latest dial asked for.
	readOnly bool
}

// parallel holds the tests that newNode has made parallel, which may be done only once.
var parallel sync.Map

// newNode also makes the test parallel, since the guard's tests mostly wait.
func newNode(tb testing.TB) *node {
	tb.Helper()
	if t, ok := tb.(*testing.T); ok {
		if _, already := parallel.LoadOrStore(t, true); !already {
			t.Parallel()
		}
	}
	n := &node{t: tb, dir: tb.TempDir(), target: startTarget(tb)}
	n.reset()
	n.job = converge.Job{
		Node:      "test",
		Dial:      n.dial,
		Store:     n,
		Key:       secret.NewStoreKey(),
		Downloads: download.New(tb.TempDir()),
		Compile: func(context.Context, *suilv1.Facts, converge.Prober) (*catalog.Catalog, error) {
			return n.catalog, nil
		},
		Emit: func(e *suilv1.Event) {
			if n.events = append(n.events, e); n.onEvent != nil {
				n.onEvent(e)
			}
		},
	}
	return n
}

// startTarget starts a loopback node, which has a lock of its own. Local nodes would share one.
func startTarget(tb testing.TB) transport.Target {
	tb.Helper()
	home := tb.TempDir()
	keyFile := filepath.Join(home, "key")
	key, err := loopback.NewKey(keyFile)
	if err != nil {
		tb.Fatal(err)
	}
	server, err := loopback.Start(home, key)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { server.Close() })
	return transport.Target{Node: "test", Host: "127.0.0.1", Port: server.Port, User: "tester", Key: keyFile, HostKey: server.HostKey, Sudo: new(false)}
}

// reset empties the catalogue.
func (n *node) reset() { n.catalog = &catalog.Catalog{Redacted: &suilv1.Catalog{Digest: "digest"}} }

func (n *node) SaveCatalog(context.Context, *suilv1.Catalog) error { return nil }

func (n *node) Memory(context.Context) (converge.Memory, error) { return n.memory, nil }

func (*node) SetChanged(context.Context, bool) error { return nil }

func (n *node) SaveMemory(_ context.Context, m converge.Memory) error {
	if n.saveError == nil {
		n.memory = m
	}
	return n.saveError
}

// module starts a module, which the resources added next belong to.
func (n *node) module(m catalog.Module) { n.catalog.Modules = append(n.catalog.Modules, m) }

// declared is a resource of the catalogue.
type declared struct {
	*catalog.Resource
	index int
}

func (n *node) add(kindName, name string, r kind.Resource) declared {
	n.t.Helper()
	if err := r.Validate(); err != nil {
		n.t.Fatal(err)
	}
	res := &catalog.Resource{ID: &suilv1.ResourceId{Kind: kindName, Name: name}, Desired: r}
	if modules := n.catalog.Modules; len(modules) > 0 {
		res.Module = modules[len(modules)-1].Name
	}
	n.catalog.Resources = append(n.catalog.Resources, res)
	return declared{res, len(n.catalog.Resources) - 1}
}

func (d declared) after(others ...declared) declared {
	for _, other := range others {
		d.Requires = append(d.Requires, other.index)
	}
	return d
}

func (n *node) file(name, content string) declared {
	return n.add("file", n.path(name), &kind.File{Path: n.path(name), Content: &content})
}

func (n *node) line(file, line string) declared {
	return n.add("line", line, &kind.Line{Line: line, Edit: kind.Edit{Path: n.path(file)}})
}

// sh is a script that runs in the node's folder.
func (n *node) sh(script string) kind.Argv {
	return kind.Argv{"/bin/sh", "-c", `cd "$0" && { ` + script + "; }", n.dir}
}

// command runs a script until a file exists.
func (n *node) command(creates, script string) {
	n.add("command", creates, &kind.Command{Run: n.sh(script), Creates: n.path(creates)})
}

// handler runs a script when one of the sources changes.
func (n *node) handler(script string, sources ...declared) {
	d := n.add("command", "handler", &kind.Command{Run: n.sh(script), OnRefresh: true}).after(sources...)
	d.RefreshOn = slices.Clone(d.Requires)
}

func (n *node) path(name string) string { return filepath.Join(n.dir, name) }

func (n *node) write(name, content string) {
	n.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(n.path(name)), 0o755), os.WriteFile(n.path(name), []byte(content), 0o644)); err != nil {
		n.t.Fatal(err)
	}
}

const absent = "(absent)"

func (n *node) read(name string) string {
	n.t.Helper()
	content, err := os.ReadFile(n.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return absent
	} else if err != nil {
		n.t.Fatal(err)
	}
	return string(content)
}

func (n *node) wantFile(name, want string) {
	n.t.Helper()
	if got := n.read(name); got != want {
		n.t.Errorf("%s holds %.200q, want %.200q", name, got, want)
	}
}

func (n *node) connect(readOnly bool) *transport.Session {
	n.t.Helper()
	connector := transport.NewConnector(transport.Options{SSHConfig: "none", Executors: testpayload.Executors(n.t)})
	session, err := connector.Connect(n.t.Context(), n.target, transport.Purpose{ReadOnly: readOnly})
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { _, _ = session.Close(), connector.Close() })
	return session
}

func (n *node) dial(_ context.Context, readOnly bool) (*converge.Session, error) {
	n.session, n.readOnly = n.connect(readOnly), readOnly
	return &converge.Session{Conn: conn{n, n.session}, Login: n.login}, nil
}

// conn is a session whose calls the node counts.
type conn struct {
	*node
	io.Closer
}

func (n *node) Invoke(ctx context.Context, method string, args, reply any, opts ...grpc.CallOption) error {
	if n.onCall != nil {
		defer n.onCall()
	}
	return n.session.Invoke(ctx, method, args, reply, opts...)
}

func (n *node) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, opts ...grpc.CallOption) (grpc.ClientStream, error) {
	n.calls++
	return n.session.NewStream(ctx, desc, method, opts...)
}

func (n *node) run(ctx context.Context, do func(context.Context, converge.Job) *suilv1.Report) report {
	n.t.Helper()
	expected := n.catalog
	n.calls, n.events, n.job.Expect = 0, nil, func() *catalog.Catalog { return expected }
	return report{do(ctx, n.job), n.t}
}

func (n *node) plan() report  { return n.run(n.t.Context(), converge.Plan) }
func (n *node) apply() report { return n.run(n.t.Context(), converge.Apply) }

type report struct {
	*suilv1.Report
	t testing.TB
}

// want checks each resource's outcome, given as in "changed skipped".
func (r report) want(outcomes string) report {
	r.t.Helper()
	var got, messages []string
	for _, result := range r.GetResources() {
		got = append(got, strings.ToLower(strings.TrimPrefix(result.GetOutcome().String(), "OUTCOME_")))
		messages = append(messages, fmt.Sprintf("%s: %s %s", result.GetId().GetName(), result.GetMessage(), result.GetOutput()))
	}
	if strings.Join(got, " ") != outcomes {
		r.t.Fatalf("outcomes are %v, want [%s]\nfailure: %v\n%s", got, outcomes, r.GetFailure(), strings.Join(messages, "\n"))
	}
	return r
}

// fails checks the reason that the node failed, as in "apply", and a part of the message.
func (r report) fails(reason, message string) report {
	r.t.Helper()
	f := r.GetFailure()
	if f.GetReason().String() != "FAILURE_REASON_"+strings.ToUpper(reason) || !strings.Contains(f.GetMessage(), message) ||
		r.GetStatus() != suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED {
		r.t.Fatalf("%v with the failure {%v}, want %s: %q", r.GetStatus(), f, reason, message)
	}
	return r
}

// sent checks that the node did not fail, and how many operations it was sent.
func (r report) sent(operations int32) report {
	r.t.Helper()
	if r.GetFailure() != nil || r.GetOperationsSent() != operations {
		r.t.Fatalf("%d operations and the failure {%v}, want %d and none", r.GetOperationsSent(), r.GetFailure(), operations)
	}
	return r
}
