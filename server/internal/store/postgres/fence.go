package postgres

import (
	"sync"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/internal/kv"
)

var (
	errRestored = fault.Unavailable.Errorf("it was restored, so the server is starting again")
	errLoading  = fault.Unavailable.Errorf("a dump is being loaded into it")
)

// Fence keeps a server from using a database that was restored under it: loaded from a dump, rolled
// back, or marked. From the first transaction that finds this, all fail, until the store is opened anew.
type Fence struct {
	restored chan struct{}
	shut     func()

	mu   sync.Mutex
	seen *storev1.Position
}

// Fence makes every later transaction check that the store has only moved on from a position.
// It must not be called while the store is in use.
func (s *Store) Fence(from *storev1.Position) *Fence {
	f := &Fence{restored: make(chan struct{}), seen: from}
	f.shut = sync.OnceFunc(func() { close(f.restored) })
	s.fence = f
	return f
}

// Restored is closed once a transaction has found the database restored.
func (f *Fence) Restored() <-chan struct{} { return f.restored }

// Seen returns the furthest position that a transaction has found before that.
func (f *Fence) Seen() *storev1.Position {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen
}

// guard queues the check, so it costs no round trip. It must come before t's first read,
// which fixes what t sees. A nil Fence checks nothing.
func (f *Fence) guard(t *tx) {
	if f == nil {
		return
	}
	seen := f.Seen()
	const ask = `SELECT (SELECT bool_and(table_oid = tableoid) FROM suil_origin),
		(SELECT value FROM suil_records WHERE account_id = $1 AND name = $2 AND key = $3)`
	t.queued.Queue(ask, t.account, kv.PositionTable, []byte(kv.PositionKey)).QueryRow(func(row pgx.Row) error {
		var original *bool
		var value []byte
		if err := row.Scan(&original, &value); err != nil {
			return err
		}
		if original == nil {
			return errLoading
		}
		found := new(storev1.Position)
		if err := proto.Unmarshal(value, found); err != nil {
			return err
		}
		if !*original || !store.Follows(found, seen) {
			f.shut()
		}
		return f.pass(found)
	})
}

func (f *Fence) pass(found *storev1.Position) error {
	select {
	case <-f.restored:
		return errRestored
	default:
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if store.Behind(f.seen, found) {
		f.seen = found
	}
	return nil
}
