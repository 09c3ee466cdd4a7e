// Package stdio holds what the server and the executor agree on in order to speak
// gRPC over the executor's standard input and output.
package stdio

import (
	"time"
)

// Before any gRPC the executor prints one line: the run's token, one of these words, and any detail.
const (
	// Hello says that gRPC follows.
	Hello = "hello"
	// Locked says that another run holds the node. The detail names it.
	Locked = "locked"
)

// Logged is the detail of a Hello whose connection ends up in sudo's I/O log.
const Logged = "logged"

// The server pings after PingAfter of silence, and the executor after executorPingAfter, so a
// working [Link] is never silent for long. While a change is guarded, each end gives up after PingAfter plus
// PingTimeout. That is long enough for the guard to undo a firewall change, and for TCP to recover.
const (
	PingAfter         = 10 * time.Second
	executorPingAfter = 2 * time.Second
	PingTimeout       = time.Minute
)

// MaxMessageSize bounds a gRPC message in either direction.
const MaxMessageSize = 16 << 20

// Window is the flow-control window, set to match SSH's. By default gRPC starts with 64 KiB, and sends
// a ping after each read to estimate a better size.
const Window = 2 << 20
