package stdio

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
)

// Serve answers gRPC calls on conn until the other end closes it or falls silent, or ctx ends.
// Handlers that are still running then have their contexts cancelled.
func Serve(ctx context.Context, conn net.Conn, register func(grpc.ServiceRegistrar), options ...grpc.ServerOption) {
	server := grpc.NewServer(append(options,
		grpc.MaxRecvMsgSize(MaxMessageSize),
		grpc.StaticStreamWindowSize(Window),
		grpc.StaticConnWindowSize(Window),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: executorPingAfter, Timeout: PingAfter + PingTimeout - executorPingAfter}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: PingAfter / 2, PermitWithoutStream: true}),
	)...)
	register(server)

	ctx, end := context.WithCancel(ctx)
	// The listener's only error is that the connection has ended.
	_ = server.Serve(&listener{conn: watchedConn{conn, end}, ended: ctx.Done()})
	conn.Close()
	server.Stop()
}

// A watchedConn calls onClose when it is closed.
type watchedConn struct {
	net.Conn
	onClose func()
}

func (c watchedConn) Close() error {
	c.onClose()
	return c.Conn.Close()
}

// A listener accepts one connection, and fails once that has ended.
type listener struct {
	conn     net.Conn
	ended    <-chan struct{}
	accepted bool
}

func (l *listener) Accept() (net.Conn, error) {
	if !l.accepted {
		l.accepted = true
		return l.conn, nil
	}
	<-l.ended
	return nil, net.ErrClosed
}

func (l *listener) Close() error   { return l.conn.Close() }
func (l *listener) Addr() net.Addr { return l.conn.LocalAddr() }
