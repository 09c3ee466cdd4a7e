package login

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/stdio"
)

// linger is how long an unused connection to a jump host stays open: long enough to span the steps of
// a run, but short enough that a revoked key soon stops working.
const linger = 15 * time.Second

// suspectAfter is how long a jump host may take to answer a keepalive, and still get new nodes.
const suspectAfter = 5 * time.Second

// bastions shares one connection to each jump host between the nodes behind it.
type bastions struct {
	mu   sync.Mutex
	open map[string]*bastion
}

type bastion struct {
	identity string
	// ready is closed once client or err is set.
	ready  chan struct{}
	client *Client
	err    error
	// close abandons the login, or ends the connection.
	close context.CancelFunc

	// These are guarded by the mutex of bastions.
	users int
	idle  *time.Timer
}

type logInFunc func(context.Context, *hop) (*Client, error)

// acquire returns a connection to a jump host, which the caller must release. Callers that wait for
// the same login all get its error if it fails.
func (bs *bastions) acquire(ctx context.Context, h *hop, logIn logInFunc) (*bastion, error) {
	b := bs.join(h, logIn)
	var err error
	select {
	case <-b.ready:
		err = b.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		bs.release(b)
		return nil, err
	}
	return b, nil
}

func (bs *bastions) join(h *hop, logIn logInFunc) *bastion {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b := bs.open[h.identity()]
	if b == nil {
		ctx, cancel := context.WithCancel(context.Background())
		b = &bastion{identity: h.identity(), ready: make(chan struct{}), close: cancel}
		if bs.open == nil {
			bs.open = map[string]*bastion{}
		}
		bs.open[b.identity] = b
		go bs.keep(ctx, b, h, logIn)
	}
	if b.idle != nil {
		b.idle.Stop()
	}
	b.users++
	return b
}

// keep logs in, and forgets the connection when it ends.
func (bs *bastions) keep(ctx context.Context, b *bastion, h *hop, logIn logInFunc) {
	defer b.close()
	if b.client, b.err = logIn(ctx, h); b.err != nil {
		bs.forget(b)
		close(b.ready)
		return
	}
	close(b.ready)
	context.AfterFunc(ctx, func() { b.client.Close() })
	go bs.keepAlive(ctx, b)
	_ = b.client.Wait() // The nodes behind it each report the loss.
	bs.forget(b)
}

func (bs *bastions) forget(b *bastion) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if bs.open[b.identity] == b {
		delete(bs.open, b.identity)
	}
}

func (bs *bastions) release(b *bastion) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if b.users--; b.users > 0 {
		return
	}
	b.idle = time.AfterFunc(linger, func() {
		bs.mu.Lock()
		defer bs.mu.Unlock()
		if b.users > 0 {
			return
		}
		if bs.open[b.identity] == b {
			delete(bs.open, b.identity)
		}
		b.close()
	})
}

func (bs *bastions) close() {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	for _, b := range bs.open {
		b.close()
	}
	clear(bs.open)
}

// keepAlive gives later nodes a new connection as soon as this one goes silent. It closes it only
// later, since the answer may be queued behind an upload. Its nodes watch their own links meanwhile.
func (bs *bastions) keepAlive(ctx context.Context, b *bastion) {
	for {
		select {
		case <-time.After(stdio.PingAfter):
		case <-ctx.Done():
			return
		}
		suspect, dead := time.AfterFunc(suspectAfter, func() { bs.forget(b) }), time.AfterFunc(stdio.PingTimeout, b.close)
		_, _, _ = b.client.SendRequest("keepalive@openssh.com", true, nil) // Any answer will do.
		suspect.Stop()
		dead.Stop()
	}
}

func (b *bastion) dial(ctx context.Context, address string) (net.Conn, error) {
	channel, err := b.client.DialContext(ctx, "tcp", address)
	if err == nil {
		// A channel's own Close waits on the jump host, which may have gone silent.
		return stdio.Conn(channel, channel), nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok && refusal.Reason == ssh.Prohibited {
		err = fault.Errorf("forwarding is not allowed").Hint("see AllowTcpForwarding and PermitOpen in its sshd_config")
	} else if ok {
		err = fmt.Errorf("it says %q", refusal.Message)
	}
	return nil, fmt.Errorf("connecting to %s through the jump host: %w", address, err)
}
