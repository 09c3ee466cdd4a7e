package console_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/loopback"
	"suil.dev/suil/internal/testkit/testbin"
)

const (
	viewerRole   = suilv1.AccessRole_ACCESS_ROLE_VIEWER
	operatorRole = suilv1.AccessRole_ACCESS_ROLE_OPERATOR
	adminRole    = suilv1.AccessRole_ACCESS_ROLE_ADMIN

	planMode  = suilv1.RunMode_RUN_MODE_PLAN
	applyMode = suilv1.RunMode_RUN_MODE_APPLY
)

// appModule lets a test steer a node by files in its home. Its command makes "started",
// waits while there is a "hold", and prints any "broken" and fails. It then writes vars.motd to "motd".
const appModule = `
def resources(config, node):
    home = node.vars.home
    command("work", cwd = home, creates = home + "/done",
            run = "touch started; while [ -e hold ]; do sleep 0.05; done; if [ -e broken ]; then cat broken; exit 1; fi; touch done")
    file(home + "/motd", content = node.vars.motd)
`

// A node joins an environment with the label env.
const testPolicy = `environments:
  staging: {labels: {env: staging}}
  production: {labels: {env: production}, approvals: 1}
  archive:
    labels: {env: archive}
    from: staging
    freezes: [{from: 2020-01-01, reason: kept as it is}, {days: [sat, sun], zone: Europe/Dublin}]
`

// atExit has what TestMain stops after the last test.
var atExit struct {
	sync.Mutex
	stops []func()
}

func stopAtExit(stop func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.stops = append(atExit.stops, stop)
}

func TestMain(m *testing.M) {
	m.Run()
	for _, stop := range atExit.stops {
		stop()
	}
}

// A suild is a running server.
type suild struct {
	// URL is the console's, and Address that of gRPC.
	URL, Address string
	state        string
	tls          *tls.Config
	adminToken   string
	stop         func()
}

// startSuild starts a server. Its log goes to standard error from the level of errors up.
func startSuild(state string, flags ...string) (*suild, error) {
	programs, err := testbin.Build(testbin.SuilExecutor, testbin.Suild)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(programs, testbin.Suild), append(flags,
		"--state", state, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--ssh-config", "none", "--log-format", "json")...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	s, log := &suild{state: state, tls: &tls.Config{RootCAs: x509.NewCertPool()}}, bufio.NewScanner(stderr)
	for s.Address == "" && log.Scan() {
		if err := json.Unmarshal(log.Bytes(), s); err != nil {
			return nil, errors.Join(fmt.Errorf("suild says: %s", log.Text()), cmd.Process.Kill(), cmd.Wait())
		}
	}
	var logging sync.WaitGroup
	logging.Go(func() {
		for log.Scan() {
			if line := log.Text(); !strings.Contains(line, `"level":"INFO"`) && !strings.Contains(line, `"level":"WARN"`) {
				fmt.Fprintln(os.Stderr, line)
			}
		}
	})
	s.stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		logging.Wait()
		_ = cmd.Wait()
	}
	authority, err := os.ReadFile(filepath.Join(state, "ca.pem"))
	s.tls.RootCAs.AppendCertsFromPEM(authority)
	token, _ := os.ReadFile(filepath.Join(state, "admin.token")) // Only the first server of a store has one.
	s.adminToken = strings.TrimSpace(string(token))
	return s, err
}

// sharedServer is the suild that the tests share.
type sharedServer struct {
	*suild
	dir    string
	key    ssh.PublicKey
	conn   *grpc.ClientConn
	tokens atomic.Int32

	editing sync.Mutex
	// site has the files that were last pushed, by path.
	site map[string]string
}

var shared = sync.OnceValues(func() (*sharedServer, error) {
	dir, err := os.MkdirTemp("", "suil-console-")
	if err != nil {
		return nil, err
	}
	s := &sharedServer{dir: dir}
	stopAtExit(func() {
		if s.suild != nil {
			s.stop()
		}
		os.RemoveAll(dir)
	})
	keys, policy := filepath.Join(dir, "keys"), filepath.Join(dir, "policy.yaml")
	if err := errors.Join(os.Mkdir(keys, 0o700), os.WriteFile(policy, []byte(testPolicy), 0o600)); err != nil {
		return nil, err
	}
	if s.key, err = loopback.NewKey(filepath.Join(keys, "key")); err != nil {
		return nil, err
	}
	s.site = map[string]string{
		"data/common.yaml":        fmt.Sprintf("deployment: {ssh_host: 127.0.0.1, ssh_user: tester, ssh_key: %q, sudo: no}\n", filepath.Join(keys, "key")),
		"data/roles/app.yaml":     "modules: [app]\nvars: {motd: \"welcome\\n\"}\n",
		"modules/app/module.yaml": "description: What the tests apply.\n",
		"modules/app/main.star":   appModule,
	}
	if s.suild, err = startSuild(filepath.Join(dir, "state"), "--credentials", keys, "--policy", policy); err != nil {
		return nil, err
	}
	s.conn, err = grpc.NewClient(s.Address, grpc.WithTransportCredentials(credentials.NewTLS(s.tls)))
	return s, err
})

// A fixture is one test's use of the shared server. Tests run in parallel, so each adds nodes with names of its own.
type fixture struct {
	*testing.T
	*sharedServer
	// admin is a context for calls as the admin, such as suilv1.NewRunServiceClient(f.conn).StartRun(f.admin, …).
	admin context.Context
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{T: t, sharedServer: must(shared())(t)}
	f.admin = f.as(f.adminToken)
	return f
}

// must(f())(t) is the result of f, which must not fail.
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) as(token string) context.Context {
	return metadata.AppendToOutgoingContext(f.Context(), "authorization", "Bearer "+token)
}

// newToken returns the name and the secret of a new token, which is a person of its own.
func (f *fixture) newToken(role suilv1.AccessRole) (name, secret string) {
	f.Helper()
	name = fmt.Sprintf("person%03d", f.tokens.Add(1))
	return name, must(suilv1.NewTokenServiceClient(f.conn).CreateToken(f.admin, &suilv1.CreateTokenRequest{Name: name, Role: role}))(f).GetSecret()
}

// addNodes starts loopback nodes with the role app, and the labels given as YAML, such as "env: staging".
func (f *fixture) addNodes(labels string, names ...string) {
	f.Helper()
	files := map[string]string{}
	for _, name := range names {
		f.check(os.MkdirAll(f.home(name, ""), 0o755)) // Suil withholds what is in a private folder.
		node := must(loopback.Start(f.home(name, ""), f.key))(f)
		// It keeps its port to the end, since the server takes nodes with one address for one machine.
		stopAtExit(func() { node.Close() })
		files["data/nodes/"+name+".yaml"] = fmt.Sprintf("role: app\nlabels: {%s}\ndeployment: {ssh_port: %d, ssh_host_key: %q}\nvars:\n  home: %q\n",
			labels, node.Port, node.HostKey, f.home(name, ""))
	}
	f.editSite(files)
}

// setMotd changes what the site wants in the nodes' file "motd".
func (f *fixture) setMotd(text string, nodes ...string) {
	f.Helper()
	files := map[string]string{}
	for _, name := range nodes {
		path := "data/nodes/" + name + ".yaml"
		rest, _, _ := strings.Cut(f.siteFile(path), "  motd: ")
		files[path] = fmt.Sprintf("%s  motd: %+q\n", rest, text)
	}
	f.editSite(files)
}

// editSite adds or replaces files of the site, and pushes it.
func (f *fixture) editSite(files map[string]string) {
	f.Helper()
	f.editing.Lock()
	defer f.editing.Unlock()
	site := maps.Clone(f.site)
	maps.Copy(site, files)
	push := must(suilv1.NewRevisionServiceClient(f.conn).PushRevision(f.admin))(f)
	// A send fails only once the server has answered, and the answer says why.
	_ = push.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Header{Header: &suilv1.PushHeader{}}})
	for path, content := range site {
		_ = push.Send(&suilv1.PushRevisionRequest{Part: &suilv1.PushRevisionRequest_Chunk{Chunk: &suilv1.FileChunk{Path: path, Data: []byte(content)}}})
	}
	if _, err := push.CloseAndRecv(); err != nil {
		f.Fatal(err, status.Convert(err).Details())
	}
	f.site = site
}

func (f *fixture) siteFile(path string) string {
	f.editing.Lock()
	defer f.editing.Unlock()
	return f.site[path]
}

// home returns the path of a file in a node's home.
func (f *fixture) home(node, file string) string { return filepath.Join(f.dir, "homes", node, file) }

func (f *fixture) writeOn(node, file, content string) {
	f.Helper()
	f.check(os.WriteFile(f.home(node, file), []byte(content), 0o644))
}

// hold makes a node's first apply wait until the returned function is called.
func (f *fixture) hold(node string) (release func()) {
	f.writeOn(node, "hold", "")
	release = sync.OnceFunc(func() { f.check(os.Remove(f.home(node, "hold"))) })
	f.Cleanup(release)
	return release
}

// start starts a run as the admin, and returns its id.
func (f *fixture) start(mode suilv1.RunMode, nodes ...string) string {
	f.Helper()
	req := &suilv1.StartRunRequest{Mode: mode, Targets: &suilv1.Selector{Nodes: nodes}, RequestApproval: mode == applyMode}
	return must(suilv1.NewRunServiceClient(f.conn).StartRun(f.admin, req))(f).GetRun().GetId()
}

// finish waits for the end of a run.
func (f *fixture) finish(id string) (run *suilv1.Run) {
	f.Helper()
	events := must(suilv1.NewRunServiceClient(f.conn).WatchRun(f.admin, &suilv1.WatchRunRequest{RunId: id}))(f)
	for {
		resp, err := events.Recv()
		if errors.Is(err, io.EOF) {
			return run
		}
		f.check(err)
		if finished := resp.GetEvent().GetRunFinished(); finished != nil {
			run = finished.GetRun()
		}
	}
}

// run plans or applies. An apply that needs approval ends as a plan that waits for it.
func (f *fixture) run(mode suilv1.RunMode, nodes ...string) *suilv1.Run {
	f.Helper()
	return f.finish(f.start(mode, nodes...))
}

func (f *fixture) await(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting until %s", what)
		}
	}
}
