//go:build !linux

package login

import "net"

// ackAtOnce turns delayed ACKs off, on Linux only.
func ackAtOnce(conn net.Conn) net.Conn { return conn }
