package httpcheck

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

// fakeNode has names and files that the server lacks.
type fakeNode struct{ addresses, files map[string]string }

func (n fakeNode) Dial(ctx context.Context, address string) (net.Conn, error) {
	if n.addresses[address] == "" {
		return nil, fmt.Errorf("dial %s: connection refused", address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", n.addresses[address])
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	return conn, err
}

func (n fakeNode) ReadFile(_ context.Context, path string, _ int64) ([]byte, error) {
	if n.files[path] == "" {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	return []byte(n.files[path]), nil
}

func serve(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/to":
		http.Redirect(w, r, r.URL.Query().Get("url"), http.StatusFound)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/endless":
		for r.Context().Err() == nil {
			fmt.Fprint(w, strings.Repeat("more\n", 1000))
		}
	case "/silent":
		<-r.Context().Done()
	default:
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "host=%s key=%s login=%s:%s referer=%s.", r.Host, r.Header.Get("X-Key"), user, password, r.Referer())
	}
}

// newNode returns a node on which app and other serve, with a certificate for example.com.
func newNode(t *testing.T) fakeNode {
	t.Helper()
	plain, secure := httptest.NewServer(http.HandlerFunc(serve)), httptest.NewUnstartedServer(http.HandlerFunc(serve))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	at := plain.Listener.Addr().String()
	return fakeNode{
		addresses: map[string]string{"app:80": at, "app:81": at, "other:80": at, "app:443": secure.Listener.Addr().String()},
		files:     map[string]string{"/ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})), "/junk": "junk"},
	}
}

func newCheck(t *testing.T, c Check, url string) *Check {
	t.Helper()
	var err error
	if c.URL, err = ParseURL(url); err != nil {
		t.Fatal(err)
	}
	if c.Status == nil {
		c.Status = Statuses{"2xx"}
	}
	return &c
}

func TestAnAnswerIsJudged(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://127.0.0.1:1")
	node := newNode(t)
	key, named := http.Header{"X-Key": {"k"}}, http.Header{"Host": {"example.com"}, "X-Key": {"k"}}
	for name, c := range map[string]struct {
		url   string
		check Check
		want  string
	}{
		"headers and a login":        {"http://u:p@app/", Check{Headers: key, Contains: "host=app key=k login=u:p "}, ""},
		"another status":             {"http://app/", Check{Status: Statuses{"204", "4xx"}}, "the status is 200, not 204 or 4xx"},
		"other text":                 {"http://app/", Check{Contains: "ready"}, "the body lacks"},
		"nothing listens":            {"http://app:82/", Check{}, "connection refused"},
		"an endless body":            {"http://app/endless", Check{Contains: "ready"}, "the first 1 MiB"},
		"text in an endless body":    {"http://app/endless", Check{Contains: "more"}, ""},
		"a redirect keeps headers":   {"http://app/to?url=/", Check{Headers: key, Contains: "key=k"}, ""},
		"another host gets none":     {"http://u:p@app/to?url=http://other/", Check{Headers: key, Contains: "host=other key= login=: referer=."}, ""},
		"another port gets none":     {"http://app/to?url=http://app:81/", Check{Headers: key, Contains: "key= "}, ""},
		"a downgrade gets none":      {"https://app/to?url=http://app/", Check{Headers: key, Unverified: true, Contains: "key= "}, ""},
		"Host stays on the node":     {"http://app/to?url=https://example.com/", Check{Headers: named, CA: "/ca.pem", Contains: "host=example.com key=k"}, ""},
		"a wanted redirect":          {"http://app/loop", Check{Status: Statuses{"302"}}, ""},
		"a loop":                     {"http://app/loop", Check{}, "more than 10 times"},
		"a redirect to a file":       {"http://app/to?url=file:///etc/passwd", Check{}, "not an http or https URL"},
		"a node without a store":     {"https://app/", Check{Headers: named}, "trusts no certificate authority"},
		"a certificate of elsewhere": {"https://app/", Check{CA: "/ca.pem"}, "not app"},
		"a CA that is missing":       {"https://app/", Check{CA: "/none"}, "/none: file does not exist"},
		"a CA that is none":          {"https://app/", Check{CA: "/junk"}, "holds no certificate"},
		"https to a plain port":      {"https://app:80/", Check{Unverified: true}, "TLS handshake"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := newCheck(t, c.check, c.url).attempt(t.Context(), node)
			if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v, want %q", err, c.want)
			}
		})
	}
}

func TestTheNodesOwnAuthoritiesAreTrusted(t *testing.T) {
	node := newNode(t)
	node.files["/etc/ssl/ca-bundle.pem"] = node.files["/ca.pem"]
	if _, err := newCheck(t, Check{Headers: http.Header{"Host": {"example.com"}}}, "https://app/").attempt(t.Context(), node); err != nil {
		t.Error(err)
	}
}

func TestASilentServiceFailsAtTheTimeout(t *testing.T) {
	_, err := newCheck(t, Check{Timeout: 50 * time.Millisecond}, "http://app/silent").Run(t.Context(), newNode(t))
	if err == nil || err.Error() != "still failing after 50ms: no answer" || !QuotesNothing(err) {
		t.Errorf("error = %v", err)
	}
}

func TestTextIsFoundWhereverTheBodyIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body, text := rapid.StringMatching(`[ab]{0,20}`).Draw(t, "body"), rapid.StringMatching(`[ab]{0,5}`).Draw(t, "text")
		_, err := search(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(body))), text)
		if (err == nil) != strings.Contains(body, text) || err != nil && !errors.As(err, new(plainError)) {
			t.Fatalf("error = %v", err)
		}
	})
}

func TestALongBodyIsCutBetweenLines(t *testing.T) {
	got := string(firstLines([]byte("first\n" + strings.Repeat("x", maxShown))))
	if got != "first\n[the rest of the body is left out]\n" {
		t.Errorf("shown: %q", got)
	}
}
