package login

import (
	"net"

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
	if socket, err := c.SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
	}
	return c.TCPConn.Read(p)
}
