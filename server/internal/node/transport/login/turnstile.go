package login

import (
	"context"
	"sync"
)

// maxHandshakes is below the 10 unauthenticated connections at which sshd, by default, starts dropping them.
const maxHandshakes = 6

// A turnstile limits the handshakes in progress with each sshd.
type turnstile struct {
	slots sync.Map // From an endpoint to a channel with room for maxHandshakes.
}

func (t *turnstile) enter(ctx context.Context, endpoint string) (leave func(), err error) {
	entry, _ := t.slots.LoadOrStore(endpoint, make(chan struct{}, maxHandshakes))
	slots := entry.(chan struct{})
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
