package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"suil.dev/suil/server/internal/serve/metrics"
)

// serveMetrics starts the metrics server, if an address is configured.
func (s *server) serveMetrics(ctx context.Context, c Config) error {
	if c.Metrics == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Metrics)
	if err != nil {
		return fmt.Errorf("serve metrics: %w", err)
	}
	s.metrics = metrics.NewServer(metrics.Fleet{Store: s.instance.Backend.State, Machines: s.instance.Machines, Webhooks: c.Webhooks}, c.Log)
	s.metrics.Addr = listener.Addr().String()
	c.Log.InfoContext(ctx, "serving metrics", "address", s.metrics.Addr)
	go func() {
		if err := s.metrics.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			c.Log.ErrorContext(ctx, "cannot serve metrics", "error", err)
		}
	}()
	return nil
}

// MetricsAddr returns the address of the metrics, or "" if they are not served.
func (d *Daemon) MetricsAddr() string { return d.current.Load().metrics.Addr }
