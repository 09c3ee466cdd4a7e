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
	"suil.dev/suil/server/internal/store"
)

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

var errRestored = errors.New("the store was restored")

// server is one start of a [Daemon]: an instance with its listeners.
type server struct {
	instance *serve.Instance
	listener net.Listener
	grpc     *grpc.Server
	health   *health.Server
	metrics  *http.Server // one that was never started, if metrics are off
	http     *httpServer  // nil if it is off
}

func start(ctx context.Context, c Config) (*server, error) {
	i, err := serve.Start(ctx, c.Config)
	if err != nil {
		return nil, err
	}
	s := &server{instance: i, health: health.NewServer(), metrics: new(http.Server)}
	if err := s.listen(ctx, c); err != nil {
		return nil, errors.Join(err, s.metrics.Close(), i.Close())
	}
	return s, nil
}

func (s *server) listen(ctx context.Context, c Config) error {
	backend := s.instance.Backend
	// The store is open after this, and its lock also protects the files written below.
	if err := token.EnsureAdmin(ctx, backend.State, c.saveAdminToken); err != nil {
		return err
	}
	if err := c.warnOfSuspendedTokens(ctx, backend.State); err != nil {
		return err
	}
	certificate, err := c.certificate(ctx, backend.State)
	if err != nil {
		return err
	}
	if err := s.serveMetrics(ctx, c); err != nil {
		return err
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", c.Listen); err != nil {
		return err
	}
	methods := api.New(backend, api.ByToken(backend.State))
	secure := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13}
	if c.HTTP != "" {
		if s.http, err = listenHTTP(ctx, c, backend.State, methods, secure); err != nil {
			return errors.Join(err, s.listener.Close())
		}
	}
	s.grpc = methods.GRPC(
		grpc.Creds(credentials.NewTLS(secure)),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.MaxHeaderListSize(maxHeaderSize),
		grpc.MaxConcurrentStreams(maxStreams),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 10 * time.Second, PermitWithoutStream: true}),
	)
	healthv1.RegisterHealthServer(s.grpc, s.health)
	reflection.Register(s.grpc)
	return nil
}

// warnOfSuspendedTokens is for every start, since another process may have been the one to suspend them.
func (c Config) warnOfSuspendedTokens(ctx context.Context, s store.Store) error {
	count, err := store.Get(ctx, s, func(r store.Reader) (int, error) { return token.CountSuspended(r) })
	if count > 0 {
		c.Log.WarnContext(ctx, "tokens are suspended, since the store was restored", "count", count,
			"hint", "see `suilctl token list`, and reinstate or revoke each")
	}
	return err
}

func (c Config) saveAdminToken(secret string) error {
	path := filepath.Join(c.State, AdminTokenFile)
	c.Log.Info("made the admin's token", "file", path)
	return atomicfile.Replace(path, []byte(secret+"\n"), 0o600)
}

// serve is [Daemon.Serve], but ends with errRestored if the store is restored under it.
func (s *server) serve(ctx, hurry context.Context) error {
	failed := make(chan error, 2)
	go func() { failed <- s.grpc.Serve(s.listener) }()
	if s.http != nil {
		go func() { failed <- s.http.serve(ctx) }()
	}
	var err error
	log := s.instance.Backend.Log
	select {
	case <-ctx.Done():
		log.InfoContext(ctx, "stopping when the running nodes have finished")
	case err = <-failed:
	case <-s.instance.Restored():
		log.WarnContext(ctx, "the store was restored under this server, so it stops its work and starts again")
		err = errRestored
	}

	s.health.Shutdown()
	if s.drain(hurry) != nil {
		err = errors.Join(err, s.instance.Drain(context.WithoutCancel(ctx), true))
	}
	return errors.Join(err, s.endCalls(), s.metrics.Close(), s.instance.Close())
}

// drain waits for the running nodes, until hurry is done or the store is restored: they could never record their end.
func (s *server) drain(hurry context.Context) error {
	hurry, cancel := context.WithCancel(hurry)
	defer cancel()
	go func() {
		select {
		case <-s.instance.Restored():
			cancel()
		case <-hurry.Done():
		}
	}()
	return s.instance.Drain(hurry, false)
}

// endCalls closes the listeners, and gives the calls under way callGrace to end.
func (s *server) endCalls() error {
	var stopping errgroup.Group
	if s.http != nil {
		stopping.Go(s.http.stop)
	}
	force := time.AfterFunc(callGrace, s.grpc.Stop)
	defer force.Stop()
	s.grpc.GracefulStop()
	return stopping.Wait()
}
