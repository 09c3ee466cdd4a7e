//go:build !linux

package login

import (
	"net"
	"time"
)

// ackAtOnce turns delayed ACKs off, on Linux only.
func ackAtOnce(conn net.Conn) net.Conn { return conn }

// roundTrip takes the time that dialing took for the link's round trip.
func roundTrip(_ net.Conn, dialing time.Duration) time.Duration { return dialing }
