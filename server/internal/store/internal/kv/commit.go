package kv

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/store"
)

// A Committer does group commit: the updates that arrive during one commit all go
// into the next, and share its fsync. An update that arrives alone does not wait.
type Committer struct {
	transact func(write func(*Tx) error) error

	mu         sync.Mutex
	waiting    []update
	committing bool
}

// NewCommitter returns a Committer. Transact must run write in a transaction and commit
// it, or return the error of write or of the database. It may run write more than once.
func NewCommitter(transact func(write func(*Tx) error) error) *Committer {
	return &Committer{transact: transact}
}

type update struct {
	write func(store.Tx) error
	done  chan error
}

// Update implements store.Store.
func (c *Committer) Update(ctx context.Context, write func(store.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	u := update{write: write, done: make(chan error, 1)}
	if idle := c.add(u); idle {
		go func() {
			for batch := c.take(); len(batch) > 0; batch = c.take() {
				c.commit(batch)
			}
		}()
	}
	return <-u.done
}

// add queues an update, and reports whether the caller must start committing.
func (c *Committer) add(u update) (idle bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, u)
	idle, c.committing = !c.committing, true
	return idle
}

func (c *Committer) take() []update {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch := c.waiting
	c.waiting, c.committing = nil, len(batch) > 0
	return batch
}

// commit runs a batch in one transaction. If an update fails, the whole transaction
// is rolled back, and the other updates run again without it.
func (c *Committer) commit(batch []update) {
	var failed int
	var cause error
	err := c.transact(func(t *Tx) error {
		for i, u := range batch {
			if failed, cause = i, u.run(t); cause != nil {
				break
			}
		}
		return cause
	})
	switch {
	case cause == nil || !errors.Is(err, cause):
		for _, u := range batch {
			u.done <- err
		}
	case failed > 0:
		// It may have failed because of what the earlier updates wrote. So commit those, and try it again.
		c.commit(batch[:failed])
		c.commit(batch[failed:])
	default:
		batch[0].done <- err
		if len(batch) > 1 {
			c.commit(batch[1:])
		}
	}
}

// run contains a panic, which would otherwise end the process: the update's caller
// is on another goroutine, and cannot recover it.
func (u update) run(t *Tx) error {
	return problem.Contain(slog.Default(), func() error { return u.write(t) })
}
