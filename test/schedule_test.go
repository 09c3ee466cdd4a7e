package test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// webhookReceiver takes events once each, by their id, while it is up.
type webhookReceiver struct {
	down     atomic.Bool
	mu       sync.Mutex
	received map[string]string // "type node", by id
}

func (r *webhookReceiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	var event struct {
		Type string
		Data struct{ Node string }
	}
	if r.down.Load() || json.NewDecoder(req.Body).Decode(&event) != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.received[req.Header.Get("Webhook-Id")] = event.Type + " " + event.Data.Node
}

// await waits until an event has come at least so often, and returns how often.
func (r *webhookReceiver) await(t *testing.T, event string, least int) (count int) {
	t.Helper()
	lab.Await(t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if count = len(slices.DeleteFunc(slices.Collect(maps.Values(r.received)), func(e string) bool { return e != event })); count < least {
			return fmt.Errorf("want %d of %q, have %v", least, event, r.received)
		}
		return nil
	})
	return count
}

// awaitListed waits until a command's table has that many lines with the text.
func awaitListed(t *testing.T, s *lab.Site, command, text string, want int) {
	t.Helper()
	lab.Await(t, func() error {
		if table := s.Suilctl(t, command, "--csv").Stdout; strings.Count(table, text) != want {
			return fmt.Errorf("want %q %d times in %s:\n%s", text, want, command, table)
		}
		return nil
	})
}

func TestScheduleRepairsDriftAndReportsItAndStaleNodes(t *testing.T) {
	t.Parallel()
	const corrected = "convergence_run.drift_corrected h1"
	l := lab.Start(t, 2)
	h1, h2 := l.Hosts[0], l.Hosts[1]
	receiver := &webhookReceiver{received: map[string]string{}}
	hook := &httptest.Server{Listener: l.Listen(t, "127.0.0.1:0"), Config: &http.Server{Handler: receiver}}
	hook.Start()
	defer hook.Close()

	s, state := l.Site(t, map[string]string{"data/common.yaml": "deployment: {ssh_user: admin}\nschedule: {interval: 5s}\n"}), t.TempDir()
	s.Env = append(s.Env, "SUIL_WEBHOOK="+hook.URL, "SUIL_WEBHOOK_SECRET=whsec_"+base64.StdEncoding.EncodeToString([]byte(rand.Text())))
	killServer := startSuild(t, s, state)
	rollOut := func(first, second string) {
		t.Helper()
		for node, text := range map[string]string{"h1": first, "h2": second} {
			s.Write(t, "data/nodes/"+node+".yaml", "modules: [files]\nfiles: {files: {/etc/motd: {content: "+text+"}}}\n")
		}
		s.Suilctl(t, "push").Want(t, 0)
		s.Suilctl(t, "apply", "--yes").Want(t, 0)
	}
	editByHand := func(repairs int) {
		t.Helper()
		h1.Run(t, "echo edited >/etc/motd")
		h1.Await(t, "grep -qx intended /etc/motd")
		awaitListed(t, s, "drift", "/etc/motd", repairs)
	}

	rollOut("first", "first")
	rollOut("intended", "first")
	awaitListed(t, s, "drift", "/etc/motd", 0)
	editByHand(1)
	receiver.await(t, corrected, 1)

	receiver.down.Store(true)
	rollOut("intended", "unrelated")
	editByHand(2)
	h2.Run(t, "systemctl stop ssh")
	awaitListed(t, s, "stale", "\nh2,", 1)
	awaitListed(t, s, "stale", "\nh1,", 0)

	killServer()
	receiver.down.Store(false)
	startSuild(t, s, state)
	receiver.await(t, "node.stale h2", 1) // On a busy machine it may have been late before, too.
	if count := receiver.await(t, corrected, 2); count != 2 {
		t.Errorf("two repairs raised %d events", count)
	}
}
