package statedir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store/bolt"
)

// snapshotSocket is where the process that holds a store serves copies of it, over
// HTTP. Its mode lets only the state's owner connect.
const snapshotSocket = "backup.sock"

// ServeSnapshots lets [Backup] in other processes copy the store, until ctx is done.
func (f *Folder) ServeSnapshots(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-f.opened:
	}
	listener, err := listen(f.path(snapshotSocket))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(f.sendSnapshot), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// sendSnapshot copies the store to disk before it sends it, because a slow client
// would keep a transaction open, which can block the store's writers.
func (f *Folder) sendSnapshot(w http.ResponseWriter, request *http.Request) {
	file, err := os.CreateTemp(f.dir, ".snapshot-")
	if err == nil {
		defer file.Close()
		err = errors.Join(os.Remove(file.Name()), f.held.Snapshot(file))
	}
	if err != nil {
		http.Error(w, fault.Text(err), http.StatusInternalServerError)
		return
	}
	http.ServeContent(w, request, storeFile, time.Time{}, file)
}

// snapshot writes a copy of the store in dir, whether or not a server holds it.
func snapshot(dir string, to io.Writer) error {
	// A server that is starting or stopping holds the store for a moment without answering.
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		s, err := bolt.OpenToRead(filepath.Join(dir, storeFile), uuid.Nil)
		if err == nil {
			return errors.Join(s.Snapshot(to), s.Close())
		}
		if !errors.Is(err, bolt.ErrLocked) {
			return err
		}
		if conn, err := dial(filepath.Join(dir, snapshotSocket)); err == nil {
			if err := download(conn, to); err != nil {
				return fmt.Errorf("get a copy of the store from suild: %w", err)
			}
			return nil
		}
	}
	return fault.Errorf("%w, which offers no copy of it", inUse(dir)).
		Hint("stop that process or wait for it; if it is another version of suild, use that version's `suild backup`")
}

// download saves the copy that a server sends on conn. A response that ends before
// its Content-Length is an error.
func download(conn net.Conn, to io.Writer) error {
	defer conn.Close()
	connected := func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	client := http.Client{Transport: &http.Transport{DialContext: connected}}
	response, err := client.Get("http://localhost/")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body) // Part of it is better than none.
		return errors.New(strings.TrimSpace(string(reason)))
	}
	_, err = io.Copy(to, response.Body)
	return err
}
