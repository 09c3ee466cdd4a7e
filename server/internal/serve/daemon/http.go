package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/serve/api"
	"suil.dev/suil/server/internal/store"
)

// readyTimeout is how long /readyz waits for the store.
const readyTimeout = 2 * time.Second

// httpServer serves the API as HTTP and JSON, the console, and the probes of load balancers. It has a
// listener of its own, since gRPC would lose its keepalives and graceful stop behind net/http.
type httpServer struct {
	server   *http.Server
	listener net.Listener
	console  *webConsole
	store    store.Store
	log      *slog.Logger
	stopping atomic.Bool
	// Each request holds calls for reading, so that stop can wait for all of them.
	calls sync.RWMutex
}

func listenHTTP(ctx context.Context, c Config, s store.Store, methods *api.API, secure *tls.Config) (*httpServer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.HTTP)
	if err != nil {
		return nil, fmt.Errorf("serve HTTP: %w", err)
	}
	pages, err := newConsole(ctx, c, s, methods)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	h := &httpServer{listener: listener, console: pages, store: s, log: c.Log}
	mux := http.NewServeMux()
	mux.Handle("/", pages)
	methods.Mount(mux)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", h.ready)
	// There is no WriteTimeout, since a watch lasts as long as its run.
	h.server = &http.Server{
		Handler:           h.track(mux),
		TLSConfig:         secure.Clone(),
		ReadHeaderTimeout: handshakeTimeout,
		ReadTimeout:       api.ReadTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    maxHeaderSize,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: maxStreams, SendPingTimeout: pingAfter},
		// Anybody can cause these, such as a probe that only opens a connection.
		ErrorLog: slog.NewLogLogger(c.Log.Handler(), slog.LevelDebug),
	}
	c.Log.InfoContext(ctx, "serving HTTP", "url", "https://"+listener.Addr().String())
	return h, nil
}

func (h *httpServer) track(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !h.calls.TryRLock() {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		defer h.calls.RUnlock()
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(w, r)
	})
}

// ready says whether the server can start a run. It needs no token, so only the log says more.
func (h *httpServer) ready(w http.ResponseWriter, r *http.Request) {
	if h.stopping.Load() {
		http.Error(w, "stopping", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if _, err := store.Optional(store.Get(ctx, h.store, store.Reader.Calendar)); err != nil {
		h.log.WarnContext(ctx, "not ready", "error", fault.Text(err))
		http.Error(w, "the store does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// serve answers requests until stop. Once ctx is done, the server is no longer ready.
func (h *httpServer) serve(ctx context.Context) error {
	context.AfterFunc(ctx, func() { h.stopping.Store(true) })
	return h.server.ServeTLS(h.listener, "", "")
}

// stop gives the calls under way callGrace to end, and returns when all have.
func (h *httpServer) stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), callGrace)
	defer cancel()
	err := h.server.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = h.server.Close()
	}
	h.calls.Lock() // For good: no call may use the instance after this.
	return errors.Join(err, h.console.close())
}
