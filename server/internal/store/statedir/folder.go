// Package statedir manages a server's state folder and the bbolt store in it.
//
// Only one process at a time can hold the store open, so it is opened on first use.
// A command that only reads a site uses [Folder.Peek] instead, which creates nothing,
// keeps no lock, and does not fail while another process holds the store.
package statedir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
)

// The files of a state folder that this package keeps.
const (
	storeFile  = "store.db"
	holderFile = "holder"
	factsFile  = "facts"
	// movedFile says that the folder's server last used PostgreSQL, so its store.db is out of date.
	movedFile = "store.moved"
)

// AdminTokenFile is the file in the state folder that holds the first token's secret.
const AdminTokenFile = "admin.token"

// Folder is a state folder. It implements store.Store.
type Folder struct {
	dir     string
	account uuid.UUID
	onOpen  func(context.Context, store.Store) error

	mu     sync.Mutex
	held   *bolt.Store
	opened chan struct{}
}

// New returns the state folder dir, which need not exist yet. OnOpen is called when
// the store is opened, before any other use of it.
func New(dir string, account uuid.UUID, onOpen func(context.Context, store.Store) error) *Folder {
	return &Folder{dir: dir, account: account, onOpen: onOpen, opened: make(chan struct{})}
}

// hold opens the store, if it is not open, and keeps it until Close.
func (f *Folder) hold(ctx context.Context) (store.Store, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.held != nil {
		return f.held, nil
	}
	if err := cmp.Or(create(f.dir), refuseLostStore(f.dir)); err != nil {
		return nil, err
	}
	s, err := bolt.Open(f.path(storeFile), f.account)
	if errors.Is(err, bolt.ErrLocked) {
		return nil, inUse(f.dir)
	}
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.recordHolder(), os.RemoveAll(f.path(movedFile)), f.onOpen(ctx, s)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	f.held = s
	close(f.opened)
	return s, nil
}

// Held reports whether the store has been opened.
func (f *Folder) Held() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.held != nil
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

// create makes a state folder. It may lie in the site's repository, so Git is told to leave it out.
func create(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("make the state folder: %w", err)
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

// refuseLostStore fails if dir has no store, but has a file that is only ever written
// after the store. A new store would silently take the place of the lost one.
func refuseLostStore(dir string) error {
	for _, name := range []string{AdminTokenFile, factsFile, holderFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.IsDir() {
			continue
		}
		path := filepath.Join(dir, storeFile)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return fault.Precondition.Errorf("the store %s is missing, though the file %q shows that the folder was in use", path, name).
				Hint("if the store is in PostgreSQL, give suild --store; otherwise %s", bolt.RestoreHint(dir))
		}
	}
	return nil
}

// ownTools is what to do in place of a command that cannot work on PostgreSQL.
const ownTools = "use its own tools, such as pg_dump and pg_amcheck"

// requireStore fails unless dir has the store that its server uses. Instead is what to do if that is in PostgreSQL.
func requireStore(dir, instead string) error {
	_, err := os.Stat(filepath.Join(dir, storeFile))
	switch {
	case err == nil && hasMoved(dir):
		return fault.Precondition.Errorf("the server of %s has moved to PostgreSQL, so the %s there is out of date", dir, storeFile).
			Hint("for PostgreSQL, %s; if you do mean the old file, delete %s first", instead, filepath.Join(dir, movedFile))
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if lost := refuseLostStore(dir); lost != nil {
		return fault.Precondition.Errorf("%s", lost.Error()).
			Hint("if the store is in PostgreSQL, %s; otherwise %s", instead, bolt.RestoreHint(dir))
	}
	return fault.NotFound.Errorf("there is no store in %s", dir).
		Hint("name the folder that has %s; for a store in PostgreSQL, %s", storeFile, instead)
}

func hasMoved(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, movedFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// ThisProcess describes this process as the holder of a store.
func ThisProcess() string {
	return fmt.Sprintf("%s (process %d, since %s)", filepath.Base(os.Args[0]), os.Getpid(), time.Now().Format(time.DateTime))
}

func (f *Folder) recordHolder() error {
	return os.WriteFile(f.path(holderFile), []byte(ThisProcess()+"\n"), 0o600)
}

// inUse returns the error that names the process which holds the store in dir.
func inUse(dir string) *fault.Error {
	holder := "another process"
	if text, err := os.ReadFile(filepath.Join(dir, holderFile)); err == nil && len(text) > 0 {
		holder = strings.TrimSpace(string(text))
	}
	return fault.Unavailable.Errorf("the state in %s is held by %s", dir, holder).
		Hint("wait for it to end, resume it if it is suspended, or share one suild with --server")
}

// Account implements store.Store.
func (f *Folder) Account() uuid.UUID { return f.account }

// View implements store.Store.
func (f *Folder) View(ctx context.Context, read func(store.Reader) error) error {
	s, err := f.hold(ctx)
	if err != nil {
		return err
	}
	return s.View(ctx, read)
}

// Update implements store.Store.
func (f *Folder) Update(ctx context.Context, write func(store.Tx) error) error {
	s, err := f.hold(ctx)
	if err != nil {
		return err
	}
	return s.Update(ctx, write)
}

// Subscribe implements store.Store. If the store cannot be opened, no signal
// comes, and the subscriber's next read returns the error.
func (f *Folder) Subscribe(topic string) (<-chan struct{}, func()) {
	s, err := f.hold(context.Background())
	if err != nil {
		return nil, func() {}
	}
	return s.Subscribe(topic)
}

// Work implements store.Store. It does not itself open the store.
func (f *Folder) Work(ctx context.Context, handle func(store.Job)) {
	select {
	case <-ctx.Done():
	case <-f.opened:
		f.held.Work(ctx, handle)
	}
}

// Close implements store.Store.
func (f *Folder) Close() error {
	if !f.Held() {
		return nil
	}
	return errors.Join(f.copyFacts(), os.Remove(f.path(holderFile)), f.held.Close())
}

// OpenIdle opens an account of the store in dir read-only. If another process holds it, the
// error names that process, and has the code [fault.Unavailable].
func OpenIdle(dir string, account uuid.UUID) (*bolt.Store, error) {
	s, err := bolt.OpenToRead(filepath.Join(dir, storeFile), account)
	if errors.Is(err, bolt.ErrLocked) {
		return nil, inUse(dir)
	}
	return s, err
}
