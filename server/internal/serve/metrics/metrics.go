// Package metrics serves Prometheus metrics.
//
// Every figure about the fleet is read from the store when it is scraped. So
// counters survive a restart, servers that share a store agree, and no other
// package has to be instrumented. No label names a node.
package metrics

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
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
	Machines func(context.Context) ([]*suilv1.Machine, error)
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

// Describe sends nothing, so that registering the collector does not read the store.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	out := samples(to)
	machines, err := c.Machines(ctx)
	if err == nil {
		out.machines(machines)
		err = c.Store.View(ctx, func(r store.Reader) error { return out.stored(r, c.Webhooks) })
	}
	if err != nil {
		to <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(errors.New("the fleet cannot be read")), err)
	}
}

// reader is the part of a transaction that a scrape reads.
type reader interface {
	store.FleetEventReader
	store.RunReader
	store.WebhookReader
}

// samples receives the values of one scrape.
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
	for number := range suilv1.MachineState_name {
		state := suilv1.MachineState(number)
		n := count(func(m *suilv1.Machine) bool { return m.GetState() == state })
		s.gauge("suil_nodes", "Machines, by their state after their last runs.", n, prometheus.Labels{"state": cmp.Or(enumword.Of(state), "unknown")})
	}
	for enforcement := suilv1.Enforcement_ENFORCEMENT_ON + 1; enumword.Of(enforcement) != ""; enforcement++ {
		n := count(func(m *suilv1.Machine) bool { return m.GetEnforcement() == enforcement })
		s.gauge("suil_nodes_not_enforced", "Nodes whose drift the schedule does not repair.", n, prometheus.Labels{"reason": enumword.Of(enforcement)})
	}
	s.gauge("suil_nodes_stale", "Machines with no successful run in two intervals.", count((*suilv1.Machine).GetStale), nil)
	s.gauge("suil_nodes_paused", "Nodes that are paused.", count((*suilv1.Machine).GetPaused), nil)
	s.gauge("suil_nodes_behind", "Nodes that last converged at another revision than the current one.", count((*suilv1.Machine).GetBehind), nil)
}

// stored reports every counter, even at zero, so that Prometheus sees its first increase.
func (s samples) stored(r reader, webhooks []webhook.Receiver) error {
	counters, err := r.Counters()
	if err != nil {
		return err
	}
	for _, name := range events.Types() {
		s.counter("suil_events_total", "Fleet events.", counters.GetEvents()[name], prometheus.Labels{"type": name})
	}
	for tool := suilv1.Tool(1); enumword.Of(tool) != ""; tool++ {
		for status := suilv1.ConvergenceStatus(1); enumword.Of(status) != ""; status++ {
			s.counter("suil_convergence_runs_total", "Finished rows of the ledger.", counters.GetRows()[events.RowKind(tool, status)],
				prometheus.Labels{"tool": enumword.Of(tool), "status": enumword.Of(status)})
		}
	}
	active, err := r.ActiveRuns()
	s.gauge("suil_runs_active", "Runs under way.", float64(len(active)), nil)
	for _, to := range webhooks {
		err = errors.Join(err, s.backlog(r, to, counters.GetLastEvent()))
	}
	return err
}

func (s samples) backlog(r reader, to webhook.Receiver, last int64) error {
	cursor, err := r.Webhook(to.ID())
	if err != nil {
		return err
	}
	waiting, err := r.FleetEvents(store.Page[int64]{After: cursor.GetDelivered(), Limit: 1})
	var delay time.Duration
	if len(waiting) > 0 {
		delay = time.Since(waiting[0].GetTime().AsTime())
	}
	labels := prometheus.Labels{"webhook": to.String()}
	s.gauge("suil_webhook_backlog_events", "Events not yet delivered.", float64(last-cursor.GetDelivered()), labels)
	s.gauge("suil_webhook_delay_seconds", "The age of the oldest event not yet delivered.", delay.Seconds(), labels)
	return err
}
