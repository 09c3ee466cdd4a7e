package bolt

import (
	"time"

	"go.etcd.io/bbolt"
)

// Pages are released after releaseAfter bytes of large values have been read or
// written. Small values are not counted, so they are also released every releaseEvery.
const (
	largeValue   = 256 << 10
	releaseAfter = 1 << 20
	releaseEvery = 5 * time.Second
)

func (t tables) touch(value []byte) {
	if len(value) >= largeValue {
		t.store.touched.Add(int64(len(value)))
	}
}

// releasePages unmaps the file's pages from time to time; they stay in the kernel's
// cache. Mapped pages count as the process's memory, so without this a server would
// seem to grow with its ledger, and with every large file that it has served.
func (s *Store) releasePages() {
	if s.touched.Load() < releaseAfter && time.Since(time.Unix(0, s.releasedAt.Load())).Abs() < releaseEvery {
		return
	}
	s.touched.Store(0)
	s.releasedAt.Store(time.Now().UnixNano())
	// The mapping cannot move during a transaction. It fails only if the store is
	// closed or damaged, and then nothing more is read.
	_ = s.view(func(tx *bbolt.Tx) error {
		dropPages(s.db.Info().Data, tx.Size())
		return nil
	})
}
