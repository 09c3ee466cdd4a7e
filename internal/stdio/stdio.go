// Package stdio holds what the server and the executor agree on in order to speak
// gRPC over the executor's standard input and output.
package stdio

import (
	"io"
	"net"
	"time"
)

// Before any gRPC the executor prints one line: the run's token, one of these words, and any detail.
const (
	// Hello says that gRPC follows.
	Hello = "hello"
	// Locked says that another run holds the node. The detail names it.
	Locked = "locked"
)

// Each end pings after PingAfter of silence, and gives up PingTimeout later. That is long enough for
// the guard to undo a firewall change, and for TCP to recover.
const (
	PingAfter   = 10 * time.Second
	PingTimeout = time.Minute
)

// MaxMessageSize bounds a gRPC message in either direction.
const MaxMessageSize = 16 << 20

// Window is the flow-control window, set to match SSH's. By default gRPC starts with 64 KiB, and sends
// a ping after each read to estimate a better size.
const Window = 2 << 20

// Conn joins two streams into a connection, which ends when either of them does.
// Closing it closes w. Its deadlines and its Close take effect at once, even if
// the streams themselves are stuck.
func Conn(r io.Reader, w io.WriteCloser) net.Conn {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, r) // The user of the connection sees any failure as its end.
	}()
	go func() {
		defer far.Close()
		defer w.Close()
		_, _ = io.Copy(w, far)
	}()
	return near
}
