package login

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// ackAtOnce turns delayed ACKs off. OpenSSH's sshd sends several small packets after a login,
// while Nagle's algorithm is still on, and each of them could wait 40 ms for one.
func ackAtOnce(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		return ackingConn{tcp}
	}
	return conn
}

type ackingConn struct{ *net.TCPConn }

// Read sets the option each time, since the kernel clears it as it sees fit. It is only a hint, so errors are dropped.
func (c ackingConn) Read(p []byte) (int, error) {
	c.control(func(fd int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
	return c.TCPConn.Read(p)
}

// roundTrip returns the kernel's measurement if there is one, since a busy server inflates the dialing
// time.
func roundTrip(conn net.Conn, dialing time.Duration) time.Duration {
	measured := dialing
	if tcp, ok := conn.(ackingConn); ok {
		tcp.control(func(fd int) {
			if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
				measured = time.Duration(info.Rtt) * time.Microsecond
			}
		})
	}
	return measured
}

// control calls f with the socket, unless it is closed.
func (c ackingConn) control(f func(fd int)) {
	if socket, err := c.SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { f(int(fd)) })
	}
}
