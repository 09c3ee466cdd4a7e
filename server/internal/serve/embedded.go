package serve

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/test/bufconn"

	"suil.dev/suil/server/internal/serve/api"
	"suil.dev/suil/server/internal/store/statedir"
)

const (
	// hostAfter is how long a process holds the store before it serves others. They
	// wait for a brief command instead, which would otherwise have to outlast their runs.
	hostAfter = time.Second
	// holderWait is how long to wait for another process to serve its store or let go of it.
	holderWait = 4 * time.Second
)

// Embedded is a server inside another program, with the connection to it.
//
// Only one process can hold a state folder's store. So the calls that need the store go to
// whichever process holds it at the time, and to this one if none does.
type Embedded struct {
	Conn *grpc.ClientConn

	instance *Instance
	host     *api.Host
	own      *bufconn.Listener
	ownConn  *grpc.ClientConn
	closing  chan struct{}
	serving  sync.WaitGroup
	// dialing is held while a dial may open the store, which it must not do after Close.
	dialing sync.Mutex
}

// Embed starts an embedded server. The options are for the connection.
func Embed(c Config, setup api.Setup, options ...grpc.DialOption) (*Embedded, error) {
	c.Embedded = true
	i, err := Start(context.Background(), c)
	if err != nil {
		return nil, err
	}
	e := &Embedded{instance: i, host: api.NewHost(i.Backend, setup, statedir.ThisProcess()), own: bufconn.Listen(256 << 10), closing: make(chan struct{})}
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if e.ownConn, err = grpc.NewClient("passthrough:///embedded", append(options, grpc.WithContextDialer(e.dialOwn))...); err != nil {
		return nil, errors.Join(err, i.Close())
	}
	e.Conn, err = grpc.NewClient("passthrough:///embedded", append(options,
		grpc.WithContextDialer(e.dialHolder),
		grpc.WithPerRPCCredentials(setup),
		grpc.WithDefaultServiceConfig(api.GuestServiceConfig),
		grpc.WithIdleTimeout(0), // A host takes a closed connection for a guest that has gone.
		// A dial may have to upgrade the store, and the next one may reach another holder.
		grpc.WithConnectParams(grpc.ConnectParams{
			MinConnectTimeout: time.Hour, Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second},
		}),
		grpc.WithUnaryInterceptor(e.routeUnary),
		grpc.WithStreamInterceptor(e.routeStream),
	)...)
	if err != nil {
		return nil, errors.Join(err, e.ownConn.Close(), i.Close())
	}
	// The listeners fail only when Close stops the host.
	e.serving.Go(func() { _ = e.host.ServeOwn(e.own) })
	e.serving.Go(e.serveGuests)
	return e, nil
}

func (e *Embedded) serveGuests() {
	select {
	case <-e.instance.folder.Opened():
	case <-e.closing:
		return
	}
	select {
	case <-time.After(hostAfter):
	case <-e.closing:
		return
	}
	// Some file systems have no sockets. Other processes are then told that the state is held.
	if listener, err := e.instance.folder.ListenForGuests(); err == nil {
		_ = e.host.ServeGuests(listener)
	}
}

func (e *Embedded) dialOwn(ctx context.Context, _ string) (net.Conn, error) {
	return e.own.DialContext(ctx)
}

// dialHolder falls back on this process, whose calls then say why the store cannot be opened.
func (e *Embedded) dialHolder(ctx context.Context, address string) (net.Conn, error) {
	e.dialing.Lock()
	defer e.dialing.Unlock()
	folder := e.instance.folder
	for deadline := time.Now().Add(holderWait); ctx.Err() == nil && !folder.Held(); {
		if conn, err := folder.DialHolder(holderWait); err == nil {
			return conn, nil
		}
		if time.Now().After(deadline) || !folder.HeldElsewhere(ctx) { // That waits a while for the lock.
			break
		}
	}
	return e.dialOwn(ctx, address)
}

func (e *Embedded) routeUnary(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	named, ok := req.(interface{ GetRevision() string })
	if api.ReadsOnlySite(method) && (!ok || named.GetRevision() == "") {
		return e.ownConn.Invoke(ctx, method, req, reply, options...)
	}
	return invoke(ctx, method, req, reply, conn, options...)
}

func (e *Embedded) routeStream(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if api.ReadsOnlySite(method) {
		return e.ownConn.NewStream(ctx, desc, method, options...)
	}
	return open(ctx, desc, conn, method, options...)
}

// Close cancels this process's unfinished runs, and releases the state folder. If other
// processes have calls or runs under way here, it first calls onWait and waits for them.
func (e *Embedded) Close(onWait func()) error {
	err := errors.Join(e.Conn.Close(), e.ownConn.Close())
	e.dialing.Lock()
	defer e.dialing.Unlock()
	close(e.closing)
	e.host.Close(onWait)
	e.serving.Wait()
	ctx := context.Background()
	// Each step is taken. Those after one that failed mostly fail for the same reason.
	return cmp.Or(err, e.instance.Drain(ctx, true), e.instance.SweepBriefly(ctx), e.instance.Close())
}
