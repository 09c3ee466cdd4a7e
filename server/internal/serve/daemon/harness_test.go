package daemon_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/ca"
	"suil.dev/suil/server/internal/serve/daemon"
	"suil.dev/suil/server/internal/testkit/testpayload"
)

const (
	plan  = suilv1.RunMode_RUN_MODE_PLAN
	apply = suilv1.RunMode_RUN_MODE_APPLY
)

// appModule lets a test steer a node by files in its home. Its command makes
// "started", waits while there is a "hold", and fails if there is a "broken".
const appModule = `
def resources(config, node):
    home = node.vars.home
    command("work", cwd = home, creates = home + "/done",
            run = "touch started; while [ -e hold ]; do sleep 0.05; done; [ ! -e broken ] && touch done")
    file(home + "/motd", content = node.vars.motd)
`

// fixture is a server with a site of loopback nodes n1, n2 and so on, and a client.
type fixture struct {
	*testing.T
	config daemon.Config
	site   string
	homes  string
	// ctx carries the admin's token.
	ctx  context.Context
	conn *grpc.ClientConn
	// metrics is the address of the metrics.
	metrics string
	daemon  *daemon.Daemon
	// stop asks the server to stop, hurry asks again, and wait waits until it has.
	stop, hurry, wait func()

	suilv1.AuditServiceClient
	suilv1.HistoryServiceClient
	suilv1.NodeServiceClient
	suilv1.RevisionServiceClient
	suilv1.RunServiceClient
	suilv1.SiteServiceClient
	suilv1.TokenServiceClient
}

// newFixture writes the site. The server follows it, once started.
func newFixture(t *testing.T, nodes int) *fixture {
	t.Helper()
	t.Parallel()
	b := &fixture{T: t, site: t.TempDir(), homes: t.TempDir()}
	b.config = daemon.Config{Listen: "127.0.0.1:0", Config: serve.Config{
		Site:        b.site,
		State:       t.TempDir(),
		Credentials: t.TempDir(),
		Remote:      transport.Options{SSHConfig: "none", Executors: testpayload.Executors(t)},
		Log:         slog.New(slog.NewTextHandler(t.Output(), nil)),
	}}
	keyFile := filepath.Join(b.config.Credentials, "key")
	key := must(loopback.NewKey(keyFile))(t)
	b.write("data/common.yaml", fmt.Sprintf("deployment: {ssh_host: 127.0.0.1, ssh_user: tester, ssh_key: %s, sudo: no}\n", keyFile))
	b.write("modules/app/module.yaml", "description: What the tests apply.\n")
	b.write("modules/app/main.star", appModule)
	b.setMotd("first")
	for i := range nodes {
		name := fmt.Sprintf("n%d", i+1)
		b.check(os.Mkdir(b.home(name, ""), 0o700))
		node := must(loopback.Start(b.home(name, ""), key))(t)
		t.Cleanup(func() { node.Close() })
		b.addNode(name, fmt.Sprintf("ssh_port: %d, ssh_host_key: %q", node.Port, node.HostKey))
	}
	return b
}

func (b *fixture) addNode(name, deployment string) {
	b.write("data/nodes/"+name+".yaml", fmt.Sprintf("role: app\ndeployment: {%s}\nvars: {home: %q}\n", deployment, b.home(name, "")))
}

func (b *fixture) setMotd(text string) {
	b.write("data/roles/app.yaml", "modules: [app]\nvars: {motd: "+text+"}\n")
}

func (b *fixture) start() *fixture {
	b.Helper()
	d := must(daemon.Listen(b.Context(), b.config))(b)
	serving, stop := context.WithCancel(context.Background())
	patient, hurry := context.WithCancel(b.Context())
	served := make(chan error)
	go func() { served <- d.Serve(serving, patient) }()
	b.stop, b.hurry, b.wait = stop, hurry, sync.OnceFunc(func() { b.check(<-served) })
	b.daemon, b.metrics = d, d.MetricsAddr()
	b.Cleanup(b.wait)
	b.Cleanup(b.stop)

	trust := must(credentials.NewClientTLSFromFile(filepath.Join(b.config.State, ca.CertificateFile), ""))(b)
	conn := must(grpc.NewClient(d.Addr().String(), grpc.WithTransportCredentials(trust)))(b)
	b.Cleanup(func() { conn.Close() })
	b.conn, b.ctx = conn, b.as(b.adminSecret())
	b.AuditServiceClient, b.HistoryServiceClient = suilv1.NewAuditServiceClient(conn), suilv1.NewHistoryServiceClient(conn)
	b.NodeServiceClient, b.RevisionServiceClient = suilv1.NewNodeServiceClient(conn), suilv1.NewRevisionServiceClient(conn)
	b.RunServiceClient, b.SiteServiceClient = suilv1.NewRunServiceClient(conn), suilv1.NewSiteServiceClient(conn)
	b.TokenServiceClient = suilv1.NewTokenServiceClient(conn)
	return b
}

func (b *fixture) restart() {
	b.stop()
	b.wait()
	b.start()
}

func (b *fixture) adminSecret() string {
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(b.config.State, daemon.AdminTokenFile)))(b)))
}

func (b *fixture) as(secret string) context.Context {
	return metadata.AppendToOutgoingContext(b.Context(), "authorization", "Bearer "+secret)
}

func (b *fixture) token(name string, role suilv1.AccessRole) context.Context {
	return b.as(must(b.CreateToken(b.ctx, &suilv1.CreateTokenRequest{Name: name, Role: role}))(b).GetSecret())
}

// must(f())(t) is the result of f, which must not fail.
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatalf("%v %v", err, status.Convert(err).Details())
		}
		return value
	}
}

func (b *fixture) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *fixture) wantCode(err error, code codes.Code, text string) {
	b.Helper()
	if s := status.Convert(err); s.Code() != code || !strings.Contains(fmt.Sprint(s.Message(), s.Details()), text) {
		b.Errorf("got %v %v, want %v with %q", err, s.Details(), code, text)
	}
}

func (b *fixture) write(path, content string) {
	b.Helper()
	path = filepath.Join(b.site, path)
	staged := filepath.Join(b.homes, "staged") // The server may read the site at any moment.
	b.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(staged, []byte(content), 0o600), os.Rename(staged, path)))
}

func (b *fixture) home(node, file string) string { return filepath.Join(b.homes, node, file) }

func (b *fixture) touch(node, file string) { b.check(os.WriteFile(b.home(node, file), nil, 0o600)) }

func (b *fixture) remove(node, file string) { b.check(os.Remove(b.home(node, file))) }

func (b *fixture) has(node, file string) bool {
	_, err := os.Stat(b.home(node, file))
	return err == nil
}

// hold makes a node's work wait until the returned function is called.
func (b *fixture) hold(node string) (release func()) {
	b.touch(node, "hold")
	release = sync.OnceFunc(func() { b.remove(node, "hold") })
	b.Cleanup(release)
	return release
}

func (b *fixture) await(what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (b *fixture) awaitWork(node string) {
	b.Helper()
	b.await(node+" is at work", func() bool { return b.has(node, "started") })
}

// wantMotd checks the nodes' files, from n1 on. "" means that there is none.
func (b *fixture) wantMotd(texts ...string) {
	b.Helper()
	for i, want := range texts {
		if got, _ := os.ReadFile(b.home(fmt.Sprintf("n%d", i+1), "motd")); string(got) != want {
			b.Errorf("n%d has the motd %q, want %q", i+1, got, want)
		}
	}
}

func (b *fixture) begin(req *suilv1.StartRunRequest) string {
	b.Helper()
	return must(b.StartRun(b.ctx, req))(b).GetRun().GetId()
}

func (b *fixture) run(req *suilv1.StartRunRequest) outcome {
	b.Helper()
	return b.watch(b.begin(req))
}

// outcome is a finished run, as a watcher saw it.
type outcome struct {
	*suilv1.Run
	events   []*suilv1.Event
	compiled *suilv1.RunCompiled
	rows     map[string]*suilv1.ConvergenceRun
	untried  []string
}

func (b *fixture) watch(id string) outcome {
	b.Helper()
	o := outcome{rows: map[string]*suilv1.ConvergenceRun{}}
	for i, resp := range must(drain(b.WatchRun(b.ctx, &suilv1.WatchRunRequest{RunId: id})))(b) {
		event := resp.GetEvent()
		if event.GetSequence() != int64(i+1) || o.Run != nil {
			b.Fatalf("event %d is out of place: %v", i+1, event)
		}
		o.events = append(o.events, event)
		switch kind := event.GetKind().(type) {
		case *suilv1.Event_RunCompiled:
			o.compiled = kind.RunCompiled
		case *suilv1.Event_NodeFinished:
			o.rows[event.GetNode()] = kind.NodeFinished.GetNode().GetRow()
		case *suilv1.Event_RunFinished:
			o.Run, o.untried = kind.RunFinished.GetRun(), kind.RunFinished.GetUntried()
		}
	}
	return o
}

// want checks a run against a line such as "halted: n1 apply, n2 changed; untried n3".
func (b *fixture) want(o outcome, want string) {
	b.Helper()
	word := func(name fmt.Stringer) string {
		return strings.ToLower(name.String()[strings.LastIndex(name.String(), "_")+1:])
	}
	var nodes []string
	for _, name := range slices.Sorted(maps.Keys(o.rows)) {
		if failure := o.rows[name].GetFailure(); failure != nil {
			nodes = append(nodes, name+" "+word(failure.GetReason()))
		} else {
			nodes = append(nodes, name+" "+word(o.rows[name].GetStatus()))
		}
	}
	got := word(o.GetState()) + ": " + strings.Join(nodes, ", ")
	if len(o.untried) > 0 {
		got += "; untried " + strings.Join(o.untried, " ")
	}
	if got != want {
		b.Fatalf("the run ended as\n\t%s\nwant\n\t%s\n%v\n%v", got, want, o.Run, o.rows)
	}
}

func drain[T any](stream grpc.ServerStreamingClient[T], err error) ([]*T, error) {
	var all []*T
	for err == nil {
		var next *T
		if next, err = stream.Recv(); err == nil {
			all = append(all, next)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return all, err
}

// push uploads the site's folder, and further chunks.
func (b *fixture) push(draft bool, more ...*suilv1.FileChunk) (*suilv1.Revision, error) {
	b.Helper()
	var chunks []*suilv1.FileChunk
	b.check(fs.WalkDir(os.DirFS(b.site), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			chunks = append(chunks, &suilv1.FileChunk{Path: path, Data: must(os.ReadFile(filepath.Join(b.site, path)))(b)})
		}
		return err
	}))
	stream := must(b.PushRevision(b.ctx))(b)
	// A send fails only once the server has answered, and the answer says why.
	_ = stream.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Header{Header: &suilv1.PushHeader{Draft: draft}}})
	for _, chunk := range append(chunks, more...) {
		_ = stream.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Chunk{Chunk: chunk}})
	}
	resp, err := stream.CloseAndRecv()
	return resp.GetRevision(), err
}

func (b *fixture) current() string {
	b.Helper()
	return must(b.GetRevision(b.ctx, &suilv1.GetRevisionRequest{}))(b).GetRevision().GetId()
}

func only(nodes ...string) *suilv1.Selector { return &suilv1.Selector{Nodes: nodes} }

func count(n int32) *suilv1.Amount { return &suilv1.Amount{Kind: &suilv1.Amount_Count{Count: n}} }

func oneByOne() *suilv1.Rollout { return &suilv1.Rollout{Waves: []*suilv1.Amount{count(1)}} }
