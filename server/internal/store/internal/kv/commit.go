package kv

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"suil.dev/suil/server/internal/store"
)

// A Committer gathers the updates that arrive during one commit into the next,
// so that many nodes share its fsyncs. A lone update waits for nothing.
type Committer struct {
	transact func(write func(*Tx) error) error

	mu         sync.Mutex
	waiting    []update
	committing bool
}

// NewCommitter returns a Committer. Its transact must run write in a transaction,
// as often as it likes, and commit or return the error of write or its own.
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

// commit runs a batch in one transaction. An update that fails takes the others'
// work with it, so they run again without it.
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
		// It may have failed on what those before it wrote, which must then stand.
		c.commit(batch[:failed])
		c.commit(batch[failed:])
	default:
		batch[0].done <- err
		if len(batch) > 1 {
			c.commit(batch[1:])
		}
	}
}

// run turns a panic into an error, since the update's caller is on another
// goroutine and cannot recover it.
func (u update) run(t *Tx) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", p, debug.Stack())
		}
	}()
	return u.write(t)
}
