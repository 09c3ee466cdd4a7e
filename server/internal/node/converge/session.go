package converge

import (
	"context"
	"io"

	"google.golang.org/grpc"
)

// Dialer starts an executor on a job's node. An executor that is not read-only
// holds the node's lock until its session is closed. The context limits only
// the dialing: the session outlives it.
type Dialer func(ctx context.Context, readOnly bool) (*Session, error)

// Session is a running executor, and the login that started it.
type Session struct {
	Conn  Conn
	Login Login
}

// Conn is a connection to an executor. Closing it ends the executor.
type Conn interface {
	grpc.ClientConnInterface
	io.Closer
}

// Login is how the server gets onto the node. Guarded changes must not break it.
type Login struct {
	// Users are the accounts that the server logs in as. Changes to them are guarded.
	Users []string
	// Bootstrap says that the declared login need not work until the run has set it up.
	Bootstrap bool
	// Confirm logs in and escalates on a new connection. If it is nil, as on the
	// local transport, nothing is guarded.
	Confirm func(context.Context) error
}
