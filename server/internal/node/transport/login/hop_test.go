package login

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/site/sshaddr"
)

func sshConfig(t *testing.T, format string, args ...any) string {
	t.Helper()
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("reading an ssh_config needs OpenSSH's ssh")
	}
	return write(t, filepath.Join(t.TempDir(), "config"), fmt.Sprintf(format+"\n", args...))
}

// path lists the hops to a node, first to last.
func path(h *hop) string {
	own := h.user + "@" + h.address()
	if h.via == nil {
		return own
	}
	return path(h.via) + " " + own
}

func TestRouteFollowsSiteThenSSHConfig(t *testing.T) {
	t.Parallel()
	d := NewDialer(Options{SSHConfig: sshConfig(t, `
Host edge
	HostName 192.0.2.1
	ProxyJump none
Host inner
	Port 2200
Host listed
	ProxyJump edge,ops@[2001:db8::1]:2201
Match user deploy
	Port 2222
Host *
	User admin
	ProxyJump edge`)})

	for _, test := range []struct {
		request Request
		want    string
	}{
		{Request{Host: "edge"}, "admin@192.0.2.1:22"},
		{Request{Host: "web"}, "admin@192.0.2.1:22 admin@web:22"},
		{Request{Host: "web", User: "deploy", ProxyJump: "none"}, "deploy@web:2222"},
		{Request{Host: "inner", Port: 23, ProxyJump: "none"}, "admin@inner:23"},
		{Request{Host: "web", ProxyJump: "inner"}, "admin@192.0.2.1:22 admin@inner:2200 admin@web:22"},
		{Request{Host: "listed"}, "admin@192.0.2.1:22 ops@[2001:db8::1]:2201 admin@listed:22"},
	} {
		test.request.Timeout = time.Minute
		h, err := d.resolve(t.Context(), test.request)
		if err != nil {
			t.Errorf("%+v: %v", test.request, err)
		} else if got := path(h); got != test.want {
			t.Errorf("%+v goes by %s, want %s", test.request, got, test.want)
		}
	}
}

func TestBrokenSSHConfigIsExplained(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"Host *\nProxyJump edge":                       "loop",
		"Host web\nProxyJump a\nHost a\nProxyJump web": "leads from web back to itself",
		"Prot 22": "line 1: Bad configuration option",
	} {
		d := NewDialer(Options{SSHConfig: sshConfig(t, "%s", config)})
		_, err := d.resolve(t.Context(), Request{Host: "web", Timeout: time.Minute})
		wantError(t, err, want)
	}
}

func TestFileNamesInSSHConfigAreExpanded(t *testing.T) {
	t.Parallel()
	d := NewDialer(Options{SSHConfig: sshConfig(t, "%s", `
IdentityFile /keys/%r@%h
UserKnownHostsFile "/my hosts/%h" /more
GlobalKnownHostsFile /global`)})
	h, err := d.resolve(t.Context(), Request{Host: "web", User: "ops", Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"/keys/ops@web", "/my hosts/web", "/more", "/global"}
	if diff := cmp.Diff(want, append(h.identityFiles, h.knownHostsFiles...)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestNamesThatAreNotPlainWordsAreRefused(t *testing.T) {
	t.Parallel()
	d := NewDialer(Options{SSHConfig: "none"})
	for _, name := range []string{"-V", "a b", "$(id)", "a;b", "../x", "a\nb", "`id`"} {
		for _, request := range []Request{{Host: name}, {Host: "web", User: name}, {Host: "web", ProxyJump: name}, {Host: "web", ProxyJump: name + "@edge"}} {
			_, err := d.resolve(t.Context(), request)
			wantError(t, err, strconv.Quote(name)+" is not a")
		}
	}
}

func TestConfinedSiteNamesOnlyItsCredentials(t *testing.T) {
	t.Parallel()
	credentials := t.TempDir()
	inside := write(t, filepath.Join(credentials, "key"), "")
	outside := write(t, filepath.Join(t.TempDir(), "key"), "")
	if err := os.Symlink(outside, filepath.Join(credentials, "link")); err != nil {
		t.Fatal(err)
	}
	climbing, _ := filepath.Rel(credentials, outside)

	d := NewDialer(Options{SSHConfig: "none", Confined: true, Dir: credentials})
	for _, name := range []string{"key", inside} {
		if h, err := d.resolve(t.Context(), Request{Host: "web", Key: name}); err != nil || h.siteKey != inside {
			t.Errorf("ssh_key %s: %+v, %v", name, h, err)
		}
	}
	for _, name := range []string{outside, climbing, "link", "~/.ssh/id_ed25519", "missing"} {
		for _, request := range []Request{{Host: "web", Key: name}, {Host: "web", KnownHostsFile: name}} {
			_, err := d.resolve(t.Context(), request)
			wantError(t, err, "--credentials")
		}
	}
	_, err := NewDialer(Options{SSHConfig: "none", Confined: true}).resolve(t.Context(), Request{Host: "web", Key: "login.go"})
	wantError(t, err, "--credentials")
}

func TestJumpHostsParseAsWritten(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		want := destination{
			user: rapid.StringMatching(`([a-z][a-z.@-]{0,8})?`).Draw(t, "user"),
			host: rapid.StringMatching(`[a-z0-9][a-z0-9.-]{0,12}|2001:db8::[0-9a-f]{1,4}`).Draw(t, "host"),
			port: rapid.IntRange(0, 65535).Draw(t, "port"),
		}
		text := want.host
		if want.port != 0 {
			text = net.JoinHostPort(want.host, strconv.Itoa(want.port))
		}
		if want.user != "" {
			text = want.user + "@" + text
		}
		if got, err := sshaddr.ParseJumps(text); err != nil || len(got) != 1 || got[0] != (sshaddr.Jump{User: want.user, Host: want.host, Port: want.port}) {
			t.Fatalf("ParseJumps(%q) = %+v, %v", text, got, err)
		}
	})
}
