package bolt

import (
	"time"

	"go.etcd.io/bbolt"
)

const (
	// largeValue is the least size of value that counts towards a shed.
	largeValue = 256 << 10
	// shedAfter is how many bytes of those may be touched between sheds.
	shedAfter = 1 << 20
	// shedEvery bounds what small values add.
	shedEvery = 5 * time.Second
)

func (t tables) touch(value []byte) {
	if len(value) >= largeValue {
		t.touched.Add(int64(len(value)))
	}
}

// shed gives back the mapped pages of the file, now and then. They would otherwise
// count as the process's memory, so that serving a large file once would seem to
// cost its size, and a server would seem to grow with its ledger. They stay in the kernel's cache.
func (s *Store) shed() {
	if s.touched.Load() < shedAfter && time.Since(time.Unix(0, s.shedAt.Load())).Abs() < shedEvery {
		return
	}
	s.touched.Store(0)
	s.shedAt.Store(time.Now().UnixNano())
	// The mapping cannot move during a transaction. If there is none to be had,
	// the store is closed, and so is the mapping.
	_ = s.db.View(func(tx *bbolt.Tx) error {
		dropPages(s.db.Info().Data, tx.Size())
		return nil
	})
}
