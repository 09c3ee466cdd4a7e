// Package daemon is the central server: an instance behind TLS and tokens.
package daemon

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/store/statedir"
)

// AdminTokenFile is the file in the state folder that holds the first token's secret.
const AdminTokenFile = statedir.AdminTokenFile

// Config describes a central server.
type Config struct {
	serve.Config
	Listen string
	// HTTP is the address to serve the console on, and the API as HTTP and JSON. Empty means none.
	HTTP string
	// Metrics is the address to serve metrics on. Empty means none.
	Metrics string
	// CertFile and KeyFile are its certificate. Without them its own CA issues one,
	// for the machine's names and addresses and for Names.
	CertFile, KeyFile string
	Names             []string
}

// Daemon is a central server that is listening. If its store is restored under it, it
// starts again within the process, so nothing that it knew of the store outlasts that.
type Daemon struct {
	config  Config
	current atomic.Pointer[server]
}

// Listen locks the state folder, sets it up if it is new, and binds the address.
func Listen(ctx context.Context, c Config) (*Daemon, error) {
	s, err := start(ctx, c)
	if err != nil {
		return nil, err
	}
	d := &Daemon{config: c}
	d.current.Store(s)
	return d, nil
}

// Addr returns the address that the server listens on.
func (d *Daemon) Addr() net.Addr { return d.current.Load().listener.Addr() }

// HTTPAddr returns the address of the API as HTTP, or "" if that is not served.
func (d *Daemon) HTTPAddr() string {
	if h := d.current.Load().http; h != nil {
		return h.listener.Addr().String()
	}
	return ""
}

// ReloadPolicy reads the policy's file again. If that fails, the last good policy stays in force.
func (d *Daemon) ReloadPolicy(ctx context.Context) error {
	return d.current.Load().instance.ReloadPolicy(ctx, d.config.Policy)
}

// Serve answers calls until ctx is done. It then starts no more nodes, and waits for
// the running ones. Once hurry is done, it waits only for their current operations.
func (d *Daemon) Serve(ctx, hurry context.Context) error {
	for {
		if err := d.current.Load().serve(ctx, hurry); !errors.Is(err, errRestored) {
			return err
		}
		if !d.startAgain(ctx) {
			return nil
		}
	}
}

// startAgain keeps trying, since a dump may still be loading. It returns false if ctx is done first.
func (d *Daemon) startAgain(ctx context.Context) bool {
	c := d.config
	c.Listen, c.HTTP, c.Metrics = withPortOf(c.Listen, d.Addr().String()), withPortOf(c.HTTP, d.HTTPAddr()), withPortOf(c.Metrics, d.MetricsAddr())
	var logged string
	s, err := backoff.Retry(ctx, func() (*server, error) { return start(ctx, c) },
		backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if text := fault.Text(err); text != logged {
				logged = text
				c.Log.ErrorContext(ctx, "cannot start again yet", "error", text)
			}
		}))
	if err != nil {
		return false
	}
	d.current.Store(s)
	c.Log.InfoContext(ctx, "listening again", "address", d.Addr().String())
	return true
}

// withPortOf returns a configured address with the port that it was bound to, which differs if that was 0.
func withPortOf(configured, bound string) string {
	host, _, err := net.SplitHostPort(configured)
	if err != nil {
		return configured
	}
	_, port, _ := net.SplitHostPort(bound)
	return net.JoinHostPort(host, port)
}
