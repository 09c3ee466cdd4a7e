// Package metrics answers Prometheus.
//
// Every figure about the fleet is read from the store when it is scraped. So
// counters survive a restart, servers that share a store agree, and no other
// package has to be instrumented. No label names a node.
package metrics

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/webhook"
	"suil.dev/suil/server/internal/store"
)

const (
	scrapeTimeout = 30 * time.Second
	// maxScrapes bounds the work that callers without a token can cause.
	maxScrapes = 4
)

// Fleet is what the metrics describe.
type Fleet struct {
	Store    store.Store
	Survey   func(context.Context) ([]*suilv1.Machine, error)
	Webhooks []webhook.Receiver
}

// NewServer returns a server of /metrics.
func NewServer(fleet Fleet, log *slog.Logger) *http.Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{fleet}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	errorLog := slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes, ErrorLog: errorLog}))
	return &http.Server{Handler: mux, ErrorLog: errorLog, ReadTimeout: 10 * time.Second, WriteTimeout: 2 * scrapeTimeout, IdleTimeout: 5 * time.Minute}
}

// collector implements prometheus.Collector.
type collector struct{ Fleet }

// Describe describes nothing, which spares the store a scrape at registration.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	out := samples(to)
	machines, err := c.Survey(ctx)
	if err == nil {
		out.machines(machines)
		err = c.Store.View(ctx, func(r store.Reader) error { return out.records(r, c.Webhooks) })
	}
	if err != nil {
		to <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(errors.New("the fleet cannot be read")), err)
	}
}

// samples takes the figures of one scrape.
type samples chan<- prometheus.Metric

func (s samples) gauge(name, help string, value float64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}

func (s samples) counter(name, help string, value int64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.CounterValue, float64(value))
}

func (s samples) machines(machines []*suilv1.Machine) {
	count := func(is func(*suilv1.Machine) bool) (n float64) {
		for _, machine := range machines {
			if is(machine) {
				n++
			}
		}
		return n
	}
	states := words[suilv1.MachineState](suilv1.MachineState_name)
	states[suilv1.MachineState_MACHINE_STATE_UNSPECIFIED] = "unknown"
	for state, word := range states {
		n := count(func(m *suilv1.Machine) bool { return m.GetState() == state })
		s.gauge("suil_nodes", "Machines, by where runs have left them.", n, prometheus.Labels{"state": word})
	}
	s.gauge("suil_nodes_stale", "Machines with no successful run in two intervals.", count((*suilv1.Machine).GetStale), nil)
	s.gauge("suil_nodes_paused", "Nodes that a pause keeps applies off.", count((*suilv1.Machine).GetPaused), nil)
	s.gauge("suil_nodes_behind", "Nodes that last converged at another revision than the current one.", count((*suilv1.Machine).GetBehind), nil)
}

// records gives every counter, even at zero, so that its first step shows as an increase.
func (s samples) records(r store.Reader, webhooks []webhook.Receiver) error {
	tally, err := r.Counters()
	if err != nil {
		return err
	}
	for _, name := range events.Types() {
		s.counter("suil_events_total", "Fleet events.", tally.GetEvents()[name], prometheus.Labels{"type": name})
	}
	for tool, toolWord := range words[suilv1.Tool](suilv1.Tool_name) {
		for status, statusWord := range words[suilv1.ConvergenceStatus](suilv1.ConvergenceStatus_name) {
			s.counter("suil_convergence_runs_total", "Finished rows of the ledger.", tally.GetRows()[events.RowKind(tool, status)],
				prometheus.Labels{"tool": toolWord, "status": statusWord})
		}
	}
	active, err := r.ActiveRuns()
	s.gauge("suil_runs_active", "Runs under way.", float64(len(active)), nil)
	for _, to := range webhooks {
		err = errors.Join(err, s.backlog(r, to, tally.GetLastEvent()))
	}
	return err
}

func (s samples) backlog(r store.Reader, to webhook.Receiver, last int64) error {
	place, err := r.Webhook(to.ID())
	if err != nil {
		return err
	}
	waiting, err := r.FleetEvents(store.Page[int64]{After: place.GetDelivered(), Limit: 1})
	var delay time.Duration
	if len(waiting) > 0 {
		delay = time.Since(waiting[0].GetTime().AsTime())
	}
	labels := prometheus.Labels{"webhook": to.String()}
	s.gauge("suil_webhook_backlog_events", "Events not yet delivered.", float64(last-place.GetDelivered()), labels)
	s.gauge("suil_webhook_delay_seconds", "The age of the oldest event not yet delivered.", delay.Seconds(), labels)
	return err
}

// words returns the values of an enum but zero, each with the last word of its name.
func words[E ~int32](names map[int32]string) map[E]string {
	all := map[E]string{}
	for value, name := range names {
		if value != 0 {
			all[E(value)] = strings.ToLower(name[strings.LastIndex(name, "_")+1:])
		}
	}
	return all
}
