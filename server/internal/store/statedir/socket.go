package statedir

import (
	"bufio"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"suil.dev/suil/internal/fault"
)

// apiSocket is where a suilctl that holds the store serves other processes. It has a
// private folder, since a socket's own mode can be set only once it is open.
const apiSocket = "run/api.sock"

// ListenForGuests opens the socket that [Folder.DialHolder] reaches. The store must be held.
func (f *Folder) ListenForGuests() (net.Listener, error) {
	private := filepath.Dir(f.path(apiSocket))
	if err := errors.Join(os.MkdirAll(private, 0o700), os.Chmod(private, 0o700)); err != nil {
		return nil, err
	}
	return listen(f.path(apiSocket))
}

// DialHolder connects to the process that holds the store, if it serves others. The system accepts
// connections even for a suspended process, so the holder must also send something within the wait.
func (f *Folder) DialHolder(wait time.Duration) (net.Conn, error) {
	conn, err := dial(f.path(apiSocket))
	if err != nil {
		return nil, err
	}
	received := bufio.NewReader(conn)
	if err = conn.SetReadDeadline(time.Now().Add(wait)); err == nil {
		_, err = received.Peek(1)
	}
	if err := errors.Join(err, conn.SetReadDeadline(time.Time{})); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return bufferedConn{conn, received}, nil
}

type bufferedConn struct {
	net.Conn
	received *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.received.Read(p) }

// Opened is closed once this process holds the store.
func (f *Folder) Opened() <-chan struct{} { return f.opened }

// HeldElsewhere opens the store if it can, and reports whether another process kept it from that.
func (f *Folder) HeldElsewhere(ctx context.Context) bool {
	_, err := f.hold(ctx)
	return fault.CodeOf(err) == fault.Unavailable
}

// listen opens a socket that only this user can connect to. Closing it removes its file.
func listen(path string) (net.Listener, error) {
	_ = os.Remove(path) // A process that was killed leaves its socket behind.
	listener, err := atSocket(path, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address})
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // Its address may have been a temporary one.
	socket := &socketFile{Listener: listener, path: path}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return socket, nil
}

type socketFile struct {
	net.Listener
	path   string
	remove sync.Once // A second Close must not remove the next holder's socket.
}

func (s *socketFile) Close() error {
	s.remove.Do(func() { _ = os.Remove(s.path) }) // One that is left is replaced.
	return s.Listener.Close()
}

func dial(path string) (net.Conn, error) {
	if _, err := os.Lstat(path); err != nil {
		return nil, err
	}
	return atSocket(path, func(address string) (net.Conn, error) { return net.Dial("unix", address) })
}

// atSocket calls use with the address of the socket at path. An address is limited to about
// 100 bytes, so a longer path is reached through a temporary symbolic link.
func atSocket[T any](path string, use func(address string) (T, error)) (result T, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return result, err
	}
	if len(path) < 100 {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "suil")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(filepath.Dir(path), filepath.Join(short, "state")); err != nil {
		return result, err
	}
	return use(filepath.Join(short, "state", filepath.Base(path)))
}
