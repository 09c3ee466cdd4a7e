package statedir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/uuid"

	"suil.dev/suil/server/internal/store/bolt"
)

// snapshotSocket is where the holder of a store hands out copies of it. Only
// who may enter the state folder can reach it.
const snapshotSocket = "snapshot.sock"

// ServeSnapshots answers other processes' calls of snapshot, until ctx is done.
func (f *Folder) ServeSnapshots(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-f.opened:
	}
	socket := f.path(snapshotSocket)
	_ = os.Remove(socket) // A holder that was killed leaves it.
	listener, err := atSocket(f.dir, func(address string) (net.Listener, error) { return net.Listen("unix", address) })
	if err != nil {
		return err
	}
	defer os.Remove(socket)
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	if err := os.Chmod(socket, 0o600); err != nil {
		return errors.Join(err, listener.Close())
	}

	var serving sync.WaitGroup
	defer serving.Wait()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		serving.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			if err := f.sendSnapshot(conn); err != nil {
				fmt.Fprintf(conn, "0 %q\n", err)
			}
		})
	}
}

// sendSnapshot writes a line with a size and an empty error, and then the copy.
// That is made on disk first, since a slow reader of the store holds up its writers.
func (f *Folder) sendSnapshot(to io.Writer) error {
	file, err := os.CreateTemp(f.dir, ".snapshot-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := errors.Join(f.held.Snapshot(file.Name()), os.Remove(file.Name())); err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	fmt.Fprintf(to, "%d %q\n", info.Size(), "")
	_, _ = io.Copy(to, file) // The reader sees that the copy is short.
	return nil
}

// snapshot writes a copy of the store in dir to an empty file, whether or not a
// server holds it.
func snapshot(dir string, to *os.File) error {
	// A server that is starting or stopping holds the store for a moment without answering.
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		s, err := bolt.OpenToRead(filepath.Join(dir, storeFile), uuid.Nil)
		if err == nil {
			return errors.Join(s.Snapshot(to.Name()), s.Close())
		}
		if !errors.Is(err, bolt.ErrLocked) {
			return err
		}
		if conn, err := atSocket(dir, func(address string) (net.Conn, error) { return net.Dial("unix", address) }); err == nil {
			defer conn.Close()
			return receiveSnapshot(conn, to)
		}
	}
	return New(dir, uuid.Nil, nil).inUse()
}

func receiveSnapshot(conn io.Reader, to io.Writer) (err error) {
	var size int64
	var refusal string
	if _, err = fmt.Fscanf(conn, "%d %q\n", &size, &refusal); err == nil {
		_, err = io.CopyN(to, conn, size)
	}
	if refusal != "" {
		err = errors.New(refusal)
	}
	if err != nil {
		return fmt.Errorf("get a copy of the store from suild: %w", err)
	}
	return nil
}

// atSocket calls use with an address of dir's socket. An address has room for
// about 100 bytes, so a longer one goes through a link.
func atSocket[T any](dir string, use func(address string) (T, error)) (result T, err error) {
	if address := filepath.Join(dir, snapshotSocket); len(address) < 100 {
		return use(address)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return result, err
	}
	short, err := os.MkdirTemp("/tmp", "suil")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(dir, filepath.Join(short, "state")); err != nil {
		return result, err
	}
	return use(filepath.Join(short, "state", snapshotSocket))
}
