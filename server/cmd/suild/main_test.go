package main

import (
	"bufio"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/server/internal/serve/ca"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, fsys := t.TempDir(), fstest.MapFS{}
	for path, content := range files {
		fsys[path] = &fstest.MapFile{Data: []byte(content)}
	}
	must(t, os.CopyFS(dir, fsys))
	return dir
}

func TestFlagBeatsEnvironmentBeatsDotEnv(t *testing.T) {
	site := folderOf(t, map[string]string{
		".env": "SUIL_ACCOUNT=file\nSUIL_LISTEN=file:1\nSUIL_STATE=kept\nSUIL_SSH_CONFIG=none\nSUIL_SUDO_PASSWORD=word\n",
	})
	t.Setenv("SUIL_ACCOUNT", "environment")
	t.Setenv("SUIL_LISTEN", "environment:1")
	c, _, err := configure([]string{"--site", site, "--account", "flag"})
	must(t, err)
	got := fmt.Sprintln(c.Account, c.Listen, c.State, c.Remote.SSHConfig, c.Remote.SudoPassword)
	if want := fmt.Sprintln("flag environment:1", filepath.Join(site, "kept"), "none word"); got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"":                                      "--site, --state or both",
		"--state s serve":                       `unknown command "serve"`,
		"--state s backup":                      "takes one file",
		"--state s migrate":                     "--store URL",
		"--state s --store mysql://db":          "postgres://",
		"--state s --capacity 0":                "--capacity",
		"--site no-such-folder":                 "not a folder",
		"--state s --classifier enc":            "needs --site",
		"--state s --tls-cert cert.pem":         "go together",
		"--state s --retention 0":               "1m or more",
		"--state s --row-retention 30":          "--row-retention must be",
		"--state s compact":                     "no store in s",
		"--state s --store postgres:// compact": "VACUUM FULL",
		"--state s --webhook localhost:80":      "number 1: it is not an http",
		"--state s --webhook http://localhost":  "needs SUIL_WEBHOOK_SECRET",
		"--state s --policy=":                   "--policy is empty",
		"--state s --policy no-such-file":       "read the policy",
		"check-policy .":                        ". is not a file",
		"--state s --log-format xml":            "text or json",
	} {
		if err := run(strings.Fields(args)); err == nil || !strings.Contains(fault.Text(err), want) {
			t.Errorf("suild %s: got %v, want %q", args, err, want)
		}
	}
}

func TestGoExampleOfTheManualRollsOut(t *testing.T) {
	root, err := testbin.Root()
	must(t, err)
	_, source, _ := strings.Cut(read(t, root, "docs/reference/api.md"), "```go\n")
	source, _, _ = strings.Cut(source, "```")
	program := filepath.Join(folderOf(t, map[string]string{"main.go": source}), "main.go")

	target := t.TempDir()
	node := "role: web\nfiles: {files: {%q: {content: hello}}}\n"
	site := folderOf(t, map[string]string{
		"data/common.yaml":          "deployment: {transport: local, sudo: no}\n",
		"data/roles/web.yaml":       "modules: [files]\n",
		"data/nodes/local.yaml":     fmt.Sprintf(node, filepath.Join(target, "a")),
		"data/nodes/localhost.yaml": fmt.Sprintf(node, filepath.Join(target, "b")),
	})
	address := start(t, site)

	example := exec.Command("go", "run", program)
	example.Dir = root
	example.Env = append(os.Environ(), "SUIL_SERVER="+address, "SUIL_CA="+filepath.Join(site, ".suil/ca.pem"),
		"SUIL_TOKEN="+strings.TrimSpace(read(t, site, ".suil/admin.token")))
	out, err := example.CombinedOutput()
	if want := "local CONVERGENCE_STATUS_CHANGED\nlocalhost CONVERGENCE_STATUS_CHANGED\n"; err != nil || string(out) != want {
		t.Fatalf("the example printed %q, %v", out, err)
	}
	if got := read(t, target, "b"); got != "hello" {
		t.Errorf("node b has %q", got)
	}
}

func TestCurlExampleOfTheManualPlansAndWatches(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip(err)
	}
	root, err := testbin.Root()
	must(t, err)
	_, section, _ := strings.Cut(read(t, root, "docs/reference/api.md"), "\n## HTTP and JSON\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var script string
	for _, block := range strings.Split(section, "```sh\n")[1:] {
		block, _, _ = strings.Cut(block, "```")
		script += block
	}
	site := folderOf(t, map[string]string{
		"data/common.yaml":          "deployment: {transport: local, sudo: no}\n",
		"data/roles/web.yaml":       "modules: [files]\n",
		"data/nodes/localhost.yaml": "role: web\n",
	})
	example := exec.Command("sh", "-ec", script)
	example.Env = []string{
		"PATH=" + os.Getenv("PATH"), "SUIL_URL=" + listen(t, site, "--http", "127.0.0.1:0").URL,
		"SUIL_CA=" + filepath.Join(site, ".suil/ca.pem"), "SUIL_TOKEN=" + strings.TrimSpace(read(t, site, ".suil/admin.token")),
	}
	out, err := example.CombinedOutput()
	for _, want := range []string{`"localhost"`, `"RUN_MODE_PLAN"`, `"runFinished"`, `"RUN_STATE_SUCCEEDED"`} {
		if err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("the example ended with %v, and did not print %s:\n%q", err, want, out)
		}
	}
}

// start starts suild and returns its address. At the end, it must stop cleanly.
func start(t *testing.T, site string, flags ...string) (address string) {
	t.Helper()
	return listen(t, site, flags...).Address
}

// listeners is where suild's log says that it listens.
type listeners struct{ Address, URL string }

func listen(t *testing.T, site string, flags ...string) (found listeners) {
	t.Helper()
	suild := exec.Command(testbin.Program(t, "suild"), append(flags, "--site", site, "--listen", "127.0.0.1:0", "--log-format", "json")...)
	suild.Env = []string{"PATH=" + os.Getenv("PATH"), "SUIL_NODE_LOCK=" + t.TempDir()}
	stderr, err := suild.StderrPipe()
	must(t, err)
	must(t, suild.Start())
	t.Cleanup(func() {
		must(t, suild.Process.Signal(syscall.SIGTERM))
		rest, _ := io.ReadAll(stderr)
		if err := suild.Wait(); err != nil {
			t.Errorf("suild ended with %v:\n%s", err, rest)
		}
	})
	for log := bufio.NewScanner(stderr); found.Address == "" && log.Scan(); {
		if err := json.Unmarshal(log.Bytes(), &found); err != nil {
			t.Fatalf("suild logged %s", log.Text())
		}
	}
	return found
}

func TestGivenCertificateIsPresentedAndClassifierIsAsked(t *testing.T) {
	dir := folderOf(t, map[string]string{"enc": "#!/bin/sh\nif [ \"$1\" = --list ]; then echo web9; else echo 'role: web'; fi\n"})
	authority, err := ca.Open(dir)
	must(t, err)
	certificate, err := authority.Issue([]string{"127.0.0.1"})
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(t, err)
	both := filepath.Join(dir, "server.pem")
	must(t, os.WriteFile(both, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	must(t, os.Chmod(filepath.Join(dir, "enc"), 0o700))

	site := folderOf(t, map[string]string{"data/common.yaml": "", "data/roles/web.yaml": ""})
	address := start(t, site, "--tls-cert", both, "--tls-key", both, "--classifier", filepath.Join(dir, "enc"))
	nodes := exec.Command(testbin.Program(t, "suilctl"), "nodes", "--server", address, "--ca", filepath.Join(dir, ca.CertificateFile))
	nodes.Dir, nodes.Env = dir, []string{"HOME=" + dir, "SUIL_TOKEN=" + strings.TrimSpace(read(t, site, ".suil/admin.token"))}
	if out, err := nodes.CombinedOutput(); err != nil || !strings.Contains(string(out), "web9") {
		t.Errorf("suilctl nodes printed %q, %v", out, err)
	}
}

func TestBackupOfARunningServerRestoresAndTakesANewAdmin(t *testing.T) {
	site := folderOf(t, map[string]string{"data/common.yaml": ""})
	start(t, site)
	backup, restored := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	must(t, run([]string{"backup", backup, "--site", site}))
	must(t, run([]string{"restore", backup, "--state", restored}))
	if read(t, restored, "ca.pem") != read(t, site, ".suil/ca.pem") {
		t.Error("the CA was not restored")
	}
	if _, err := os.Stat(filepath.Join(restored, "admin.token")); err == nil {
		t.Error("the backup has a token that works on the running server")
	}
	must(t, run([]string{"reset-admin", "--state", restored}))
	if read(t, restored, "admin.token") == read(t, site, ".suil/admin.token") {
		t.Error("the token was not replaced")
	}
}

func TestTheDefaultLoggerFollowsTheLogFormat(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	must(t, run([]string{"reset-admin", "--state", t.TempDir(), "--log-format", "json"}))
	if _, ok := slog.Default().Handler().(*slog.JSONHandler); !ok {
		t.Errorf("panics would be logged by a %T", slog.Default().Handler())
	}
}
