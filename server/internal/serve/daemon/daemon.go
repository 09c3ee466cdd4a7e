// Package daemon is the central server: an instance behind TLS and tokens.
package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/api"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store/statedir"
)

// AdminTokenFile is the file in the state folder that holds the first token's secret.
const AdminTokenFile = statedir.AdminTokenFile

// The limits of both listeners.
const (
	// callGrace is how long a stopping server waits for watchers to receive their last events.
	callGrace        = 3 * time.Second
	handshakeTimeout = 20 * time.Second
	// pingAfter is how long a connection may be silent before the server asks whether the client is still there.
	pingAfter     = time.Minute
	maxHeaderSize = 16 << 10
	maxStreams    = 256
)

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

// Daemon is a central server that is listening.
type Daemon struct {
	instance   *serve.Instance
	policyFile string
	listener   net.Listener
	server     *grpc.Server
	health     *health.Server
	metrics    *http.Server // one that was never started, if metrics are off
	http       *httpServer  // nil if it is off
}

// Listen locks the state folder, sets it up if it is new, and binds the address.
func Listen(ctx context.Context, c Config) (*Daemon, error) {
	i, err := serve.Start(ctx, c.Config)
	if err != nil {
		return nil, err
	}
	d := &Daemon{instance: i, policyFile: c.Policy, health: health.NewServer(), metrics: new(http.Server)}
	if err := d.listen(ctx, c); err != nil {
		return nil, errors.Join(err, d.metrics.Close(), i.Close())
	}
	return d, nil
}

func (d *Daemon) listen(ctx context.Context, c Config) error {
	backend := d.instance.Backend
	// The store is open after this, and its lock also protects the files written below.
	if err := token.EnsureAdmin(ctx, backend.State, c.saveAdminToken); err != nil {
		return err
	}
	certificate, err := c.certificate(ctx, backend.State)
	if err != nil {
		return err
	}
	if err := d.serveMetrics(ctx, c); err != nil {
		return err
	}
	if d.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", c.Listen); err != nil {
		return err
	}
	methods := api.New(backend, api.ByToken(backend.State))
	secure := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13}
	if c.HTTP != "" {
		if d.http, err = listenHTTP(ctx, c, backend.State, methods, secure); err != nil {
			return errors.Join(err, d.listener.Close())
		}
	}
	d.server = methods.GRPC(
		grpc.Creds(credentials.NewTLS(secure)),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.MaxHeaderListSize(maxHeaderSize),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 10 * time.Second, PermitWithoutStream: true}),
	)
	healthv1.RegisterHealthServer(d.server, d.health)
	reflection.Register(d.server)
	return nil
}

func (c Config) saveAdminToken(secret string) error {
	path := filepath.Join(c.State, AdminTokenFile)
	c.Log.Info("made the admin's token", "file", path)
	return atomicfile.Replace(path, []byte(secret+"\n"), 0o600)
}

// Addr returns the address that the server listens on.
func (d *Daemon) Addr() net.Addr { return d.listener.Addr() }

// HTTPAddr returns the address of the API as HTTP, or "" if that is not served.
func (d *Daemon) HTTPAddr() string {
	if d.http == nil {
		return ""
	}
	return d.http.listener.Addr().String()
}

// ReloadPolicy reads the policy's file again. If that fails, the last good policy stays in force.
func (d *Daemon) ReloadPolicy(ctx context.Context) error {
	return d.instance.ReloadPolicy(ctx, d.policyFile)
}

// Serve answers calls until ctx is done. It then starts no more nodes, and waits for
// the running ones. Once hurry is done, it waits only for their current operations.
func (d *Daemon) Serve(ctx, hurry context.Context) error {
	failed := make(chan error, 2)
	go func() { failed <- d.server.Serve(d.listener) }()
	if d.http != nil {
		go func() { failed <- d.http.serve(ctx) }()
	}
	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}

	d.health.Shutdown()
	d.instance.Backend.Log.InfoContext(ctx, "stopping when the running nodes have finished")
	if d.instance.Drain(hurry, false) != nil {
		err = errors.Join(err, d.instance.Drain(context.WithoutCancel(ctx), true))
	}
	return errors.Join(err, d.endCalls(), d.metrics.Close(), d.instance.Close())
}

// endCalls closes the listeners, and gives the calls under way callGrace to end.
func (d *Daemon) endCalls() error {
	var stopping errgroup.Group
	if d.http != nil {
		stopping.Go(d.http.stop)
	}
	force := time.AfterFunc(callGrace, d.server.Stop)
	defer force.Stop()
	d.server.GracefulStop()
	return stopping.Wait()
}
