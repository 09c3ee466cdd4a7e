package console_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testbin"
)

// startUI runs suilctl ui in a folder. It returns a function that waits for the next link.
func startUI(t *testing.T, dir string, env ...string) (nextLink func() *url.URL) {
	t.Helper()
	cmd := exec.Command(testbin.Program(t, testbin.Suilctl), "ui")
	var stderr strings.Builder
	env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "SUIL_NODE_LOCK="+t.TempDir())
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	links := bufio.NewScanner(must(cmd.StdoutPipe())(t))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			t.Errorf("suilctl ui ended with %v: %s", err, &stderr)
		}
	})
	return func() *url.URL {
		if !links.Scan() {
			t.Fatal("suilctl ui printed no link")
		}
		return must(url.Parse(links.Text()))(t)
	}
}

// remoteUI runs suilctl ui for the shared server.
func (f *fixture) remoteUI(token string) (nextLink func() *url.URL) {
	return startUI(f.T, f.TempDir(), "SUIL_SERVER="+f.Address, "SUIL_CA="+filepath.Join(f.state, "ca.pem"), "SUIL_TOKEN="+token)
}

func TestALinkOfSuilctlUISignsOneVisitorIn(t *testing.T) {
	f := newFixture(t)
	name, token := f.newToken(viewerRole)
	nextLink := f.remoteUI(token)
	link := nextLink()
	local := &suild{URL: "http://" + link.Host, tls: new(tls.Config)}
	owner, other := newVisitor(t, local), newVisitor(t, local)

	other.get("/open?code=").want(http.StatusUnauthorized)
	other.do(other.request(http.MethodHead, link.RequestURI(), nil)).want(http.StatusUnauthorized)
	base := owner.get(link.RequestURI()).want(http.StatusOK, "Fleet", name).path
	for _, path := range []string{link.RequestURI(), "/", "/audit", "/no/such/page", "/static/console.css"} {
		if got := other.get(path).lacks(name); strings.Contains(got.path+got.html, base) {
			t.Errorf("%s gives the console's path away", path)
		}
	}
	other.get(base).want(http.StatusUnauthorized, "Open the link")
	other.get(nextLink().RequestURI()).want(http.StatusOK, name)

	renamed := owner.request(http.MethodGet, base, nil)
	renamed.Host = "elsewhere.test:" + link.Port()
	owner.do(renamed).want(http.StatusForbidden, "only as 127.0.0.1")

	kept := owner.request(http.MethodGet, base, nil)
	kept.AddCookie(owner.client.Jar.Cookies(kept.URL)[0])
	owner.post(base+"sign-out", url.Values{}).want(http.StatusUnauthorized)
	owner.do(kept).want(http.StatusUnauthorized)

	must(suilv1.NewTokenServiceClient(f.conn).RevokeToken(f.admin, &suilv1.RevokeTokenRequest{Name: name}))(t)
	other.get(base).want(http.StatusUnauthorized, "was revoked", "suilctl login")
}

func TestSuilctlUIPlansAndAppliesASiteWithoutAServer(t *testing.T) {
	t.Parallel()
	site, motd := t.TempDir(), filepath.Join(t.TempDir(), "motd")
	if err := os.CopyFS(site, fstest.MapFS{
		"data/common.yaml":      {Data: []byte("deployment: {transport: local, sudo: no}\n")},
		"data/roles/web.yaml":   {Data: []byte("modules: [files]\n")},
		"data/nodes/local.yaml": {Data: fmt.Appendf(nil, "role: web\nfiles: {files: {%q: {content: hello}}}\n", motd)},
	}); err != nil {
		t.Fatal(err)
	}
	b := newTab(t, "")
	b.open(startUI(t, site)().String())
	b.click(`a[href$="/nodes/local"]`)
	b.click(`a[href$="/plan"]`)
	b.click("main form button")
	b.await(`document.querySelector('a[href$="/apply"]')`)
	b.click(`a[href$="/apply"]`)
	b.click("main form button")
	b.awaitText("succeeded")
	if got := string(must(os.ReadFile(motd))(t)); got != "hello" {
		t.Errorf("the file has %q", got)
	}

	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%d cookies", len(r.Cookies()))
	}))
	defer neighbour.Close()
	b.open(neighbour.URL)
	b.awaitText("0 cookies")
}
