package login

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// mostUnsent is how much may wait in a socket. The kernel would take megabytes, and then
// neither the progress of an upload could be seen, nor could it make way for another.
const mostUnsent = 32 << 10

// tune sets mostUnsent, and turns delayed ACKs off. OpenSSH's sshd sends several small packets after
// a login, while Nagle's algorithm is still on, and each of them could wait 40 ms for one.
func tune(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	c := ackingConn{tcp}
	c.control(func(fd int) { _ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, mostUnsent) })
	return c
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
	if info := tcpInfo(conn); info != nil {
		return time.Duration(info.Rtt) * time.Microsecond
	}
	return dialing
}

// acknowledged returns how many bytes the other end is known to have got.
func acknowledged(conn net.Conn) int64 {
	if info := tcpInfo(conn); info != nil {
		return int64(info.Bytes_acked)
	}
	return 0
}

// spareRoom returns how many bytes TCP would send at once, less a few segments for whatever comes next.
// There is none while packets queue on the way, or after one was lost: the link is then full.
func spareRoom(conn net.Conn) int {
	const reserve = 2
	info := tcpInfo(conn)
	if info == nil || info.Total_retrans > 0 || info.Rtt > info.Min_rtt*5/4 {
		return 0
	}
	return max(0, (int(info.Snd_cwnd)-int(info.Unacked)-reserve)*int(info.Snd_mss)-int(info.Notsent_bytes))
}

// tcpInfo returns nil unless conn is an open TCP connection.
func tcpInfo(conn net.Conn) (info *unix.TCPInfo) {
	if tcp, ok := conn.(ackingConn); ok {
		tcp.control(func(fd int) {
			if read, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
				info = read
			}
		})
	}
	return info
}

// control calls f with the socket, unless it is closed.
func (c ackingConn) control(f func(fd int)) {
	if socket, err := c.SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { f(int(fd)) })
	}
}
