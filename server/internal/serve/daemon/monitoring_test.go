package daemon_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/ledger/webhook"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/daemon"
)

// receiver is a webhook that refuses everything until it is opened.
type receiver struct {
	mu     sync.Mutex
	opened bool
	got    []string // "<type> <node>"
}

func (b *fixture) addReceiver() *receiver {
	r := new(receiver)
	server := httptest.NewServer(r)
	b.Cleanup(server.Close)
	b.config.Webhooks = append(b.config.Webhooks, must(webhook.ParseReceiver(server.URL))(b))
	b.config.Signer = must(webhook.NewSigner("whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))))(b)
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var body struct {
		Type string
		Data struct{ Node string }
	}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil || !r.opened {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	r.got = append(r.got, body.Type+" "+body.Data.Node)
}

// open returns what has been received.
func (r *receiver) open() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opened = true
	return slices.Clone(r.got)
}

func (b *fixture) scrape() string {
	b.Helper()
	request := must(http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+b.metrics+"/metrics", nil))(b)
	response, err := http.DefaultClient.Do(request)
	b.check(err)
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body))(b))
}

func (b *fixture) wantMetrics(lines ...string) {
	b.Helper()
	page := b.scrape()
	for _, line := range lines {
		if !strings.Contains(page, "\n"+line+"\n") {
			b.Fatalf("no %s in:\n%s", line, page)
		}
	}
}

func TestEventsOutliveARestartAndShowInMetrics(t *testing.T) {
	b := newFixture(t, 2)
	hook := b.addReceiver()
	b.config.Metrics = "127.0.0.1:0"
	b.start()
	b.wantMetrics(`suil_events_total{type="rollout.halted"} 0`, `suil_nodes{state="unknown"} 2`)

	b.touch("n1", "broken")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()}), "halted: n1 apply; untried n2")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n2")}), "succeeded: n2 changed")
	b.remove("n2", "motd")
	b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Targets: only("n2")}), "succeeded: n2 changed")
	b.restart()
	backlog := fmt.Sprintf("suil_webhook_backlog_events{webhook=%q}", b.config.Webhooks[0])
	b.wantMetrics(backlog+" 5", `suil_events_total{type="rollout.halted"} 1`, `suil_convergence_runs_total{status="changed",tool="suil"} 2`,
		`suil_nodes{state="failed"} 1`, `suil_nodes{state="converged"} 1`, "suil_nodes_stale 0", "suil_runs_active 0")

	hook.open()
	b.await("the webhook has caught up", func() bool { return strings.Contains(b.scrape(), backlog+" 0") })
	want := []string{"convergence_run.failed n1", "rollout.halted ", "rollout.finished ", "convergence_run.drift_corrected n2", "rollout.finished "}
	if got := hook.open(); !slices.Equal(got, want) {
		t.Errorf("the webhook got %q, want %q", got, want)
	}

	list := suilv1.NewFleetEventServiceClient(b.conn).ListFleetEvents
	newest := must(list(b.ctx, &suilv1.ListFleetEventsRequest{PageSize: 2}))(b)
	older := must(list(b.ctx, &suilv1.ListFleetEventsRequest{PageToken: newest.GetNextPageToken(), Node: "n1"}))(b).GetEvents()
	if newest.GetEvents()[1].GetMessage() != "repaired file["+b.home("n2", "motd")+"]" || len(older) != 1 || older[0].GetSequence() != 1 {
		t.Errorf("listed %v, and then %v", newest, older)
	}
	_, err := list(b.ctx, &suilv1.ListFleetEventsRequest{Type: "stale"})
	b.wantCode(err, codes.InvalidArgument, "node.stale")
}

func TestServersThatShareAStoreDeliverEachEventOnce(t *testing.T) {
	first := newFixture(t, 2)
	hook := first.addReceiver()
	hook.open()
	first.config.Store, first.config.Site, first.config.Metrics = testpg.Start(t).Database(t), "", "127.0.0.1:0"
	must(first.start().push(false))(t)
	second := first.elsewhere(serve.StoreKeyFile, daemon.AdminTokenFile).start()
	first.touch("n1", "broken")

	var want []string
	for _, b := range []*fixture{first, second} {
		b.want(b.run(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()}), "halted: n1 apply; untried n2")
		want = append(want, "convergence_run.failed n1", "rollout.halted ")
		b.await("the events have come", func() bool { return len(hook.open()) >= len(want) })
		backlog := fmt.Sprintf("suil_webhook_backlog_events{webhook=%q} 0", b.config.Webhooks[0])
		b.await("they are recorded as delivered", func() bool { return strings.Contains(b.scrape(), backlog) })
		b.stop()
		b.wait()
	}
	if got := hook.open(); !slices.Equal(got, want) {
		t.Errorf("the webhook got %q, want %q", got, want)
	}
}

func TestUndeliveredEventsMigrate(t *testing.T) {
	b := newFixture(t, 2)
	hook := b.addReceiver()
	b.touch("n1", "broken")
	b.want(b.start().run(&suilv1.StartRunRequest{Mode: apply, Rollout: oneByOne()}), "halted: n1 apply; untried n2")
	b.stop()
	b.wait()
	b.config.Store = testpg.Start(t).Database(t)
	b.check(daemon.Migrate(t.Context(), b.config))

	hook.open()
	b.want(b.start().run(&suilv1.StartRunRequest{Mode: apply}), "failed: n1 apply, n2 changed")
	want := []string{"convergence_run.failed n1", "rollout.halted ", "convergence_run.failed n1", "rollout.finished "}
	b.await("the events have come", func() bool { return len(hook.open()) >= len(want) })
	if got := hook.open(); !slices.Equal(got, want) {
		t.Errorf("the webhook got %q, want %q", got, want)
	}
}

func TestANodeThatLeftTheSiteIsNotCountedAndCanBeForgotten(t *testing.T) {
	b := newFixture(t, 2)
	b.config.Store, b.config.Metrics = testpg.Start(t).Database(t), "127.0.0.1:0"
	b.touch("n1", "broken")
	b.want(b.start().run(&suilv1.StartRunRequest{Mode: apply}), "failed: n1 apply, n2 changed")
	b.check(os.Remove(filepath.Join(b.config.Site, "data/nodes/n1.yaml")))
	b.wantMetrics(`suil_nodes{state="failed"} 0`, `suil_nodes{state="converged"} 1`)

	ledger := suilv1.NewLedgerServiceClient(b.conn)
	_, err := ledger.ForgetMachines(b.ctx, &suilv1.ForgetMachinesRequest{})
	b.wantCode(err, codes.InvalidArgument, "name the machines")
	forgotten := must(ledger.ForgetMachines(b.ctx, &suilv1.ForgetMachinesRequest{Targets: only("n*")}))(b).GetMachines()
	left := must(ledger.ListMachines(b.ctx, &suilv1.ListMachinesRequest{}))(b).GetMachines()
	if len(forgotten) != 1 || forgotten[0].GetName() != "n1" || len(left) != 1 || left[0].GetState() != suilv1.MachineState_MACHINE_STATE_CONVERGED {
		t.Errorf("forgot %v, and left %v", forgotten, left)
	}
}

func TestServerWithoutASiteHasMetrics(t *testing.T) {
	b := newFixture(t, 0)
	b.config.Site, b.config.Metrics = "", "127.0.0.1:0"
	b.start().wantMetrics("suil_nodes_stale 0")
}
