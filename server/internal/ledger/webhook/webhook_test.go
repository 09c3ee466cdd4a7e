package webhook_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/webhook"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

// fixture is a store, and a fake network for its senders. Its clock is fake.
type fixture struct {
	*testing.T
	store   store.Store
	secrets []string
	began   time.Time
	log     bytes.Buffer
	// answer gives the status for a request. Zero means no connection.
	answer     func(*http.Request) int
	retryAfter string

	mu       sync.Mutex
	requests map[string][]string // by host: "<message> at <time>"
}

func withFixture(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &fixture{T: t, secrets: []string{newSecret(), newSecret()}, began: time.Now(), requests: map[string][]string{}}
		b.answer = func(*http.Request) int { return http.StatusNoContent }
		s, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"), uuid.New())
		b.check(err)
		t.Cleanup(func() { b.check(s.Close()) })
		b.store = s
		test(b)
	})
}

func newSecret() string { return "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())) }

func (b *fixture) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// RoundTrip checks each request with the scheme's own library.
func (b *fixture) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	for _, secret := range b.secrets {
		verifier, bad := standardwebhooks.NewWebhook(secret)
		err = errors.Join(err, bad, verifier.Verify(body, request.Header))
	}
	var payload struct {
		Type string
		Data struct{ ID, Message string }
	}
	if err = errors.Join(err, json.Unmarshal(body, &payload)); err != nil || payload.Type != "rollout.halted" || payload.Data.ID != request.Header.Get("Webhook-Id") {
		b.Errorf("%v in %s", err, body)
	}
	b.mu.Lock()
	b.requests[request.URL.Host] = append(b.requests[request.URL.Host], fmt.Sprint(payload.Data.Message, " at ", time.Since(b.began)))
	b.mu.Unlock()

	status := b.answer(request)
	if status == 0 {
		return nil, errors.New("connection refused")
	}
	return &http.Response{StatusCode: status, Body: http.NoBody, Header: http.Header{"Location": {"http://elsewhere.invalid"}, "Retry-After": {b.retryAfter}}}, nil
}

// serve starts a server's sender, and returns a function that stops it.
func (b *fixture) serve(s store.Store, shared bool, hosts ...string) (stop func()) {
	signer, err := webhook.NewSigner(strings.Join(b.secrets, " "))
	b.check(err)
	options := webhook.Options{Store: s, Signer: signer, Shared: shared, Transport: b, Log: slog.New(slog.NewTextHandler(&b.log, nil))}
	for _, host := range hosts {
		receiver, err := webhook.ParseReceiver("http://user:hidden@" + host + ".invalid/hidden")
		b.check(err)
		options.Receivers = append(options.Receivers, receiver)
	}
	sender, err := webhook.Register(b.Context(), options)
	b.check(err)
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() { sender.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	b.Cleanup(stop)
	return stop
}

func (b *fixture) announce(messages ...string) {
	for _, message := range messages {
		run := &suilv1.Run{State: suilv1.RunState_RUN_STATE_HALTED, Message: message}
		b.check(b.store.Update(b.Context(), func(tx store.Tx) error { return events.RunEnded(tx, run) }))
	}
	synctest.Wait()
}

func (b *fixture) want(host string, want ...string) {
	b.Helper()
	synctest.Wait()
	if got := b.requests[host+".invalid"]; !slices.Equal(got, want) {
		b.Errorf("%s got %q, want %q", host, got, want)
	}
}

func TestEventsArriveSignedInOrderAndOnce(t *testing.T) {
	withFixture(t, func(b *fixture) {
		b.announce("too early")
		stop := b.serve(b.store, false, "a")
		b.announce("1", "2")
		stop()
		b.announce("3")
		time.Sleep(time.Minute)
		b.serve(b.store, false, "a")
		time.Sleep(24 * time.Hour)
		b.want("a", "1 at 0s", "2 at 0s", "3 at 1m0s")
	})
}

func TestFailuresAreRetriedWithGrowingDelays(t *testing.T) {
	withFixture(t, func(b *fixture) {
		statuses := []int{0, 500, 400, 307, 0, 0, 0, 0, 0, 0, 0, 200, 500, 200}
		b.answer = func(*http.Request) (status int) {
			status, statuses = statuses[0], statuses[1:]
			return status
		}
		b.serve(b.store, false, "a")
		b.announce("1", "2")
		time.Sleep(time.Hour)
		b.want("a", "1 at 0s", "1 at 1s", "1 at 3s", "1 at 7s", "1 at 15s", "1 at 31s", "1 at 1m3s", "1 at 2m7s", "1 at 4m15s",
			"1 at 8m31s", "1 at 13m31s", "1 at 18m31s", "2 at 18m31s", "2 at 18m32s")
		b.want("elsewhere")
		if log := b.log.String(); strings.Contains(log, "hidden") || !strings.Contains(log, "connection refused") {
			b.Errorf("the log should have the cause, and no URL:\n%s", log)
		}
	})
}

func TestRetryAfterIsHeededUpToAnHour(t *testing.T) {
	for header, want := range map[string]string{
		"60": "1m0s", "Sat, 01 Jan 2000 00:10:00 GMT": "10m0s", "99999999999999999999": "1h0m0s", "0": "1s", "-5": "1s", "soon": "1s",
	} {
		withFixture(t, func(b *fixture) {
			statuses := []int{429, 200}
			b.retryAfter, b.answer = header, func(*http.Request) (status int) {
				status, statuses = statuses[0], statuses[1:]
				return status
			}
			b.serve(b.store, false, "a")
			b.announce("1")
			time.Sleep(2 * time.Hour)
			b.want("a", "1 at 0s", "1 at "+want)
		})
	}
}

func TestAHungReceiverDoesNotDelayOthers(t *testing.T) {
	withFixture(t, func(b *fixture) {
		b.answer = func(request *http.Request) int {
			if request.URL.Host == "quick.invalid" {
				return http.StatusOK
			}
			<-request.Context().Done()
			return 0
		}
		b.serve(b.store, false, "silent", "quick")
		b.announce("1", "2")
		time.Sleep(20 * time.Second)
		b.want("quick", "1 at 0s", "2 at 0s")
		b.want("silent", "1 at 0s", "1 at 16s")
	})
}

func TestServersTakeTurns(t *testing.T) {
	withFixture(t, func(b *fixture) {
		b.answer = func(*http.Request) int { time.Sleep(time.Second); return http.StatusOK }
		for range 3 {
			b.serve(b.store, true, "a")
		}
		b.announce("1", "2", "3")
		time.Sleep(time.Hour)
		b.want("a", "1 at 0s", "2 at 1s", "3 at 2s")
	})
}

// killable is a store that stops taking writes, as if its server had been killed.
type killable struct {
	store.Store
	dead bool
}

func (m *killable) Update(ctx context.Context, write func(store.Tx) error) error {
	if m.dead {
		return errors.New("killed")
	}
	return m.Store.Update(ctx, write)
}

func TestEventOfAKilledServerIsSentAgain(t *testing.T) {
	for shared, again := range map[bool]string{false: "1 at 0s", true: "1 at 30s"} {
		withFixture(t, func(b *fixture) {
			killed := &killable{Store: b.store}
			b.answer = func(*http.Request) int { killed.dead = true; return http.StatusOK }
			stop := b.serve(killed, shared, "a")
			b.announce("1")
			stop()
			b.serve(b.store, shared, "a")
			time.Sleep(time.Hour)
			b.want("a", "1 at 0s", again)
		})
	}
}

func TestBadSecretsAndURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, secret := range []string{"", "hidden", "whsec_hidden", "whsec_aGlkZGVu", newSecret() + " hidden"} {
		if _, err := webhook.NewSigner(secret); err == nil || strings.Contains(fault.Text(err), "hidden") {
			t.Errorf("secret %q: got %v", secret, err)
		}
	}
	for _, address := range []string{"hidden", "ftp://hidden", "http:///hidden", "http://hidden:port"} {
		if _, err := webhook.ParseReceiver(address); err == nil || strings.Contains(fault.Text(err), "hidden") {
			t.Errorf("URL %q: got %v", address, err)
		}
	}
}
