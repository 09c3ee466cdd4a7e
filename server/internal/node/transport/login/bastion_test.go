package login

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"suil.dev/suil/internal/stdio"
)

// deafConn loses what it reads once deaf is set, as a dead link does.
type deafConn struct {
	net.Conn
	deaf *atomic.Bool
}

func (c deafConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.deaf.Load() {
		_, _ = io.Copy(io.Discard, c.Conn)
		return 0, io.EOF
	}
	return n, err
}

func TestLaterNodesDoNotWaitForASilentJumpHostConnectionToClose(t *testing.T) {
	t.Parallel()
	keyFile, key := newKey(t, "")
	request := newNode(t, keyFile, key)
	var deaf atomic.Bool
	direct := request.Port
	request.Port = listen(t, func(conn net.Conn) {
		if !deaf.Load() { // Only the first connection dies.
			conn = deafConn{conn, &deaf}
		}
		relay(conn, direct)
	})
	d := NewDialer(Options{SSHConfig: "none"})
	defer d.Close()
	h, err := d.resolve(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	acquire := func() *bastion {
		b, err := d.bastions.acquire(t.Context(), h, d.logIn)
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	first := acquire()
	deaf.Store(true)
	for began := time.Now(); acquire() == first; time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > stdio.PingTimeout {
			t.Fatal("nodes still get the silent connection")
		}
	}
	first.close()
}
