//go:build !linux

package login

import (
	"net"
	"time"
)

// tune sets options that only Linux has.
func tune(conn net.Conn) net.Conn { return conn }

// roundTrip takes the time that dialing took for the link's round trip.
func roundTrip(_ net.Conn, dialing time.Duration) time.Duration { return dialing }

// acknowledged returns 0, since only Linux is asked how many bytes the other end has got.
func acknowledged(net.Conn) int64 { return 0 }

// spareRoom returns 0, since only Linux is asked how much TCP would send at once.
func spareRoom(net.Conn) int { return 0 }
