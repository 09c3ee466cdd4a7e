package bolt

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"go.etcd.io/bbolt"

	"suil.dev/suil/server/internal/store"
)

// writeQueue gathers the updates that arrive during one commit into the next,
// so that many nodes share a pair of fsyncs. Unlike bbolt's Batch, it makes a
// lone update wait for nothing.
type writeQueue struct {
	mu         sync.Mutex
	waiting    []update
	committing bool
}

type update struct {
	write func(store.Tx) error
	done  chan error
}

// Update implements store.Store.
func (s *Store) Update(ctx context.Context, write func(store.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	u := update{write: write, done: make(chan error, 1)}
	if idle := s.writes.add(u); idle {
		go func() {
			for batch := s.writes.take(); len(batch) > 0; batch = s.writes.take() {
				s.commit(batch)
			}
		}()
	}
	return <-u.done
}

// add queues an update, and reports whether the caller must start committing.
func (q *writeQueue) add(u update) (idle bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, u)
	idle, q.committing = !q.committing, true
	return idle
}

func (q *writeQueue) take() []update {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.waiting
	q.waiting, q.committing = nil, len(batch) > 0
	return batch
}

// commit runs a batch in one transaction. An update that fails takes the others'
// work with it, so they run again without it.
func (s *Store) commit(batch []update) {
	var t *tx
	failed := -1
	err := s.db.Update(func(bolt *bbolt.Tx) error {
		t = &tx{bolt: bolt, account: s.account}
		for i, u := range batch {
			if err := u.run(t); err != nil {
				failed = i
				return err
			}
		}
		return stampFormat(bolt)
	})
	switch {
	case failed == 0:
		batch[0].done <- err
		if len(batch) > 1 {
			s.commit(batch[1:])
		}
		return
	case failed > 0:
		// It may have failed on what those before it wrote, which must then stand.
		s.commit(batch[:failed])
		s.commit(batch[failed:])
		return
	case err == nil:
		s.signals.send(t.topics)
		s.jobs.add(t.jobs...)
	}
	for _, u := range batch {
		u.done <- err
	}
}

// run turns a panic into an error, since the update's caller is on another
// goroutine and cannot recover it.
func (u update) run(t *tx) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", p, debug.Stack())
		}
	}()
	return u.write(t)
}
