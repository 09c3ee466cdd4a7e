package api

import (
	"context"
	"net"
	"path"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// GuestServiceConfig makes a gRPC client repeat a call that a departing [Host] did not start.
const GuestServiceConfig = `{"methodConfig": [{"name": [{}], "waitForReady": true, "retryPolicy": {
	"maxAttempts": 5, "initialBackoff": "0.05s", "maxBackoff": "1s", "backoffMultiplier": 3, "retryableStatusCodes": ["ABORTED"]}}]}`

var errDeparting = status.Error(codes.Aborted, "the process that holds the state is ending")

// departGrace is how long a departing host waits for guests to read their last answers.
const departGrace = time.Second

// Host is the API of an embedded server. It serves its own process and, while it holds the
// store, other processes: its guests. A guest's runs end with its connection, as they would
// end with a server of its own.
type Host struct {
	backend     *Backend
	setup       Setup
	holder      string
	own, guests *grpc.Server
	ownRuns     startedRuns

	mu       sync.Mutex
	changed  *sync.Cond
	busy     int // the guests' calls and runs that must not be cut short
	departed bool
}

// NewHost returns a host that names itself to guests as holder.
func NewHost(b *Backend, setup Setup, holder string) *Host {
	h := &Host{backend: b, setup: setup, holder: holder}
	h.changed = sync.NewCond(&h.mu)
	h.own = New(b, AsUser(setup.User)).GRPC(grpc.ChainUnaryInterceptor(h.ownUnary))
	h.guests = New(b, setup.identifyGuest).GRPC(
		grpc.StatsHandler(guestConnections{b}), grpc.ChainUnaryInterceptor(h.guestUnary), grpc.ChainStreamInterceptor(h.guestStream))
	return h
}

// ServeOwn serves the host's own process, until Close.
func (h *Host) ServeOwn(l net.Listener) error { return h.own.Serve(l) }

// ServeGuests serves other processes, until Close.
func (h *Host) ServeGuests(l net.Listener) error { return h.guests.Serve(l) }

// Close ends the host's own calls. If guests have calls or runs under way, it cancels its own
// runs, calls onWait, and goes on serving the guests until they have none.
func (h *Host) Close(onWait func()) {
	h.own.Stop()
	h.mu.Lock()
	if h.busy > 0 {
		h.mu.Unlock()
		h.ownRuns.cancel(h.backend)
		brief := time.AfterFunc(departGrace/4, onWait) // Most calls end before anyone need be told.
		defer brief.Stop()
		h.mu.Lock()
	}
	for h.busy > 0 {
		h.changed.Wait()
	}
	h.departed = true
	h.mu.Unlock()

	defer time.AfterFunc(departGrace, h.guests.Stop).Stop()
	h.guests.GracefulStop()
}

// stay keeps the host from departing until release is called.
func (h *Host) stay() (release func(), _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.departed {
		return nil, errDeparting
	}
	h.busy++
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.busy--
		h.changed.Broadcast()
	}, nil
}

func (h *Host) ownUnary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	resp, err := handler(ctx, req)
	if run := startedBy(info.FullMethod, resp); run != nil {
		h.ownRuns.add(run)
	}
	return resp, err
}

func (h *Host) guestUnary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	if err := h.setup.checkGuest(ctx, info.FullMethod, h.holder); err != nil {
		return nil, err
	}
	release, err := h.stay()
	if err != nil {
		return nil, err
	}
	resp, err := handler(ctx, req)
	run := startedBy(info.FullMethod, resp)
	if run == nil {
		release()
		return resp, err
	}
	runs := guestRuns(ctx)
	if !runs.add(run) {
		runs.cancel(h.backend)
	}
	go func() {
		defer release()
		// A watch fails only if the run cannot be recorded, and then it has been given up.
		_ = h.backend.Engine.Watch(context.WithoutCancel(ctx), run.GetId(), 0, func(*suilv1.Event) error { return nil })
	}()
	return resp, err
}

func (h *Host) guestStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	if err := h.setup.checkGuest(stream.Context(), info.FullMethod, h.holder); err != nil {
		return err
	}
	release, err := h.stay()
	if err != nil {
		return err
	}
	if info.FullMethod == suilv1.RunService_WatchRun_FullMethodName {
		release() // A watch can be resumed, so one whose reader has stalled need not keep the host.
	} else {
		defer release()
	}
	return handler(service, stream)
}

// startedBy returns the run that a call has started, if any. The names of such methods begin with Start or Resume.
func startedBy(method string, resp any) *suilv1.Run {
	started, ok := resp.(interface{ GetRun() *suilv1.Run })
	if name := path.Base(method); ok && (strings.HasPrefix(name, "Start") || strings.HasPrefix(name, "Resume")) {
		return started.GetRun()
	}
	return nil
}

// startedRuns are the runs that one process has started.
type startedRuns struct {
	mu   sync.Mutex
	runs []*suilv1.Run
	gone bool
}

// add reports whether the process is still there.
func (s *startedRuns) add(run *suilv1.Run) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
	return !s.gone
}

// cancel cancels those that have not ended, since the process has gone.
func (s *startedRuns) cancel(b *Backend) {
	s.mu.Lock()
	runs := s.runs
	s.runs, s.gone = nil, true
	s.mu.Unlock()
	for _, run := range runs {
		// A run that cannot be canceled in the store is given up, which stops it too.
		_, _ = b.Engine.Cancel(context.Background(), run.GetTriggeredBy(), run.GetId())
	}
}

// guestConnections is a stats.Handler that gives each connection its startedRuns.
type guestConnections struct{ backend *Backend }

type guestRunsKey struct{}

func guestRuns(ctx context.Context) *startedRuns { return ctx.Value(guestRunsKey{}).(*startedRuns) }

func (guestConnections) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context {
	return context.WithValue(ctx, guestRunsKey{}, new(startedRuns))
}

func (g guestConnections) HandleConn(ctx context.Context, event stats.ConnStats) {
	if _, ended := event.(*stats.ConnEnd); ended {
		guestRuns(ctx).cancel(g.backend)
	}
}

func (guestConnections) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context { return ctx }

func (guestConnections) HandleRPC(context.Context, stats.RPCStats) {}
