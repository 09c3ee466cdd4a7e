package converge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/secret"
)

func (n *node) serve(handle http.HandlerFunc) (url string) {
	server := httptest.NewServer(handle)
	n.t.Cleanup(server.Close)
	return server.URL
}

func (n *node) httpCheck(name string, request kind.Request, timeout time.Duration) declared {
	return n.add("check", name, &kind.Check{Request: request, Timeout: timeout})
}

func TestAnHTTPCheckKeepsItsPlaceAndRetries(t *testing.T) {
	n := newNode(t)
	var asked atomic.Int32
	url := n.serve(func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, strings.Repeat("padding ", 50_000), n.read("before"), n.read("after"))
	})
	n.file("before", "written ")
	n.httpCheck("up", kind.Request{HTTP: url, Contains: "written " + absent}, time.Minute)
	n.file("after", "too")

	n.plan().want("would_change known_after_apply would_change")
	if asked.Load() != 0 {
		t.Error("a plan made a check that a change precedes")
	}
	n.apply().want("changed unchanged changed").sent(2)
	if asked.Load() != 3 {
		t.Errorf("%d requests, want 3", asked.Load())
	}
}

func TestAFailedHTTPCheckStopsWhatFollows(t *testing.T) {
	n := newNode(t)
	url := n.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/down" {
			t.Errorf("a check that was skipped asked for %s", r.URL)
		}
		http.Error(w, "no database\xff", http.StatusBadGateway)
	})
	n.httpCheck("down", kind.Request{HTTP: url + "/down"}, 2*time.Second)
	n.httpCheck("next", kind.Request{HTTP: url + "/next"}, time.Second)
	n.file("after", "x")

	n.plan().fails("check", "check[down]: still failing after 2s: the status is 502, not 2xx")
	report := n.apply().want("failed skipped skipped").fails("check", "the status is 502")
	if got := report.GetResources()[0].GetOutput(); got != "no database\uFFFD\n" {
		t.Errorf("the output is %q", got)
	}
	n.wantFile("after", absent)
}

func TestASecretInAnHTTPCheckNeverShows(t *testing.T) {
	const token = "hunter2-token"
	n := newNode(t)
	url := n.serve(func(w http.ResponseWriter, r *http.Request) {
		if echo := strings.ReplaceAll(r.Header.Get("X-Key"), "-", " "); r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://127.0.0.1:1/"+echo, http.StatusFound)
		} else {
			http.Error(w, echo, http.StatusForbidden)
		}
	})
	n.catalog.Scrubber = secret.NewScrubber(token)
	n.module(catalog.Module{Name: "app", Independent: true})
	for _, path := range []string{"/denied", "/moved"} {
		d := n.httpCheck(path, kind.Request{HTTP: url + path + "?key=" + token, Headers: map[string]string{"X-Key": token}}, 2*time.Second)
		d.Sensitive = []string{"http", "headers"}
	}
	report := n.apply().want("failed failed").fails("check", "the status is 403")
	if got := report.GetResources()[1].GetMessage(); !strings.Contains(got, "withheld") {
		t.Errorf("the message is %q", got)
	}
	if shown := fmt.Sprint(report.Report, n.events); strings.Contains(shown, "hunter2") {
		t.Errorf("the secret shows: %s", shown)
	}
}

func TestAnHTTPCheckSeesAGuardedChangeBeforeItIsSettled(t *testing.T) {
	n := newNode(t)
	url := n.serve(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, n.read("config")) })
	withDaemon(n, "allow more", func() { n.httpCheck("sees it", kind.Request{HTTP: url, Contains: "allow more"}, time.Minute) })
	n.apply().want("changed unchanged changed").sent(2)

	n.reset()
	withDaemon(n, "allow less", func() { n.httpCheck("fails", kind.Request{HTTP: url, Contains: "allow more"}, 2*time.Second) })
	n.apply().want("reverted failed skipped").fails("check", "the body lacks")
	n.wantFile("config", "allow")
}
