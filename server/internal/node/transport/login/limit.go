package login

import (
	"context"
	"sync"
)

// maxHandshakes is below the 10 unauthenticated connections at which sshd, by default, starts dropping them.
const maxHandshakes = 6

// A handshakeLimit caps the handshakes in progress with each sshd.
type handshakeLimit struct {
	slots sync.Map // From an endpoint to a channel with room for maxHandshakes.
}

func (l *handshakeLimit) acquire(ctx context.Context, endpoint string) (release func(), err error) {
	entry, _ := l.slots.LoadOrStore(endpoint, make(chan struct{}, maxHandshakes))
	slots := entry.(chan struct{})
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
