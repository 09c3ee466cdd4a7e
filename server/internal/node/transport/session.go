package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"suil.dev/suil/internal/stdio"
)

// closeWait is how long Close waits for a local executor to exit. One that takes longer is
// finishing an operation, and will exit without being watched.
const closeWait = 3 * time.Second

// A Session is a gRPC connection to one executor. It never reconnects.
type Session struct {
	*grpc.ClientConn
	process *process
	conn    *stdio.Link
}

func newSession(p *process) (*Session, error) {
	s := &Session{process: p, conn: stdio.Conn(p.out, p.stdin)}
	unused := make(chan net.Conn, 1)
	unused <- s.conn
	close(unused)

	var err error
	s.ClientConn, err = grpc.NewClient("passthrough:///executor",
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if conn, ok := <-unused; ok {
				return conn, nil
			}
			return nil, errors.New("the connection to the executor has ended")
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()), // SSH is the security.
		grpc.WithIdleTimeout(0),
		grpc.WithStaticStreamWindowSize(stdio.Window),
		grpc.WithStaticConnWindowSize(stdio.Window),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: stdio.PingAfter, Timeout: stdio.PingTimeout, PermitWithoutStream: true}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(stdio.MaxMessageSize)),
	)
	if err != nil {
		s.conn.Close()
		p.hangUp()
		return nil, err
	}
	s.Connect()
	return s, nil
}

// User returns the user that logged in, or "" for the local transport.
func (s *Session) User() string { return s.process.user }

// HostKey returns the key that the node presented, or "" for the local transport.
func (s *Session) HostKey() string { return s.process.hostKey }

// SetGuarded says whether a guarded change awaits its verdict: see [stdio.Link.SetGuarded].
func (s *Session) SetGuarded(guarded bool) { s.conn.SetGuarded(guarded) }

// Logged reports whether sudo logs all that passes to and from the executor.
func (s *Session) Logged() bool { return s.process.logged }

// Far reports whether the link is so long that saving a round trip is worth some work.
func (s *Session) Far() bool { return s.process.far }

// Close hangs up, which tells the executor to exit. Over SSH it waits for no answer, since
// the next executor waits for the node's lock. A local one gets a moment, so that its
// process does not outlive the command that started it.
func (s *Session) Close() error {
	err := s.ClientConn.Close()
	s.conn.Close()
	if s.User() == "" {
		s.process.awaitEnd(closeWait)
	}
	s.process.hangUp()
	return err
}

// Explain replaces gRPC's error for a lost connection with what became of the
// executor. It returns any other error as it is.
func (s *Session) Explain(err error) error {
	if status.Code(err) != codes.Unavailable {
		return err
	}
	cause := s.process.exitReason()
	if stderr := s.process.stderrText(); stderr != "" {
		cause += ": " + stderr
	}
	return &lostError{cause: cause, err: err}
}

type lostError struct {
	cause string
	err   error
}

func (e *lostError) Error() string { return fmt.Sprintf("lost the executor: %s", e.cause) }
func (e *lostError) Unwrap() error { return e.err }
