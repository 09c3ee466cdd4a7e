package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/fault"
)

var (
	errHungUp  = errors.New("closed the connection before the key exchange")
	errDropped = errors.New("closed the connection during the login")
)

// ErrNoAnswer says that a host was silent for too long.
var ErrNoAnswer = errors.New("no answer")

// IsRefused reports whether an error says that sshd accepted none of the keys, or denied the account.
func IsRefused(err error) bool { return errors.Is(err, errRefused) || errors.Is(err, errDropped) }

// retryHandshake tries again when sshd hangs up before the key exchange, which is how it sheds
// load (MaxStartups). It retries nothing else.
func (d *Dialer) retryHandshake(ctx context.Context, h *hop, dial dialFunc, keys *offer) (client *Client, err error) {
	ctx, heard, cancel := whileAnswered(ctx, h.timeout)
	defer cancel()
	// Retry's own error is dropped: if time runs out, the last attempt's says more.
	client, _ = backoff.Retry(ctx, func() (*Client, error) {
		if client, err = d.handshake(ctx, h, dial, keys, heard); errors.Is(err, errHungUp) {
			return nil, err
		}
		return client, backoff.Permanent(err)
	}, backoff.WithMaxTries(6), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 2 * time.Second,
	}))
	return client, err
}

// whileAnswered returns a context that ends after timeout without a call of heard. So a login outlasts a link that
// uploads have filled, where each of its round trips waits in a queue. A peer that only trickles gets four timeouts in all.
func whileAnswered(ctx context.Context, timeout time.Duration) (_ context.Context, heard, cancel func()) {
	ctx, abort := context.WithCancelCause(ctx)
	latest := time.Now().Add(4 * timeout)
	timer := time.AfterFunc(timeout, func() {
		abort(fault.Errorf("%w within %s", ErrNoAnswer, timeout).
			Hint("check the address and any firewall; if the node is only slow, raise deployment.timeout"))
	})
	heard = func() {
		if ctx.Err() == nil {
			timer.Reset(min(timeout, time.Until(latest)))
		}
	}
	return ctx, heard, func() { abort(nil); timer.Stop() }
}

// handshake logs in once. It calls heard whenever the host sends something.
func (d *Dialer) handshake(ctx context.Context, h *hop, dial dialFunc, keys *offer, heard func()) (*Client, error) {
	trust, err := d.trustFor(ctx, h)
	if err != nil {
		return nil, err
	}
	dialed := time.Now()
	conn, err := dial(ctx)
	if err != nil {
		return nil, err
	}
	distance := roundTrip(conn, time.Since(dialed))
	disarm := context.AfterFunc(ctx, func() { conn.Close() })
	defer disarm()

	var hostKey string
	var first sync.Once              // The keys are exchanged again later.
	presented := make(chan error, 1) // The result of the first host key check.
	counted := &countingConn{Conn: conn, heard: heard}
	sshConn, channels, requests, err := ssh.NewClientConn(counted, h.address(), &ssh.ClientConfig{
		Config:            everyAlgorithm(),
		User:              h.user,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(keys.signers...)},
		AuthCallback:      keys.nextMethod,
		HostKeyAlgorithms: trust.algorithms(),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			err := trust.check(ctx, key)
			first.Do(func() { hostKey = formatKey(key) })
			select {
			case presented <- err:
			default:
			}
			return err
		},
	})
	if err == nil {
		byPassword := keys.password != nil && keys.password.tried
		return &Client{Client: ssh.NewClient(sshConn, channels, requests), RoundTrip: distance, HostKey: hostKey, ByPassword: byPassword, conn: counted}, nil
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("logging in to %s: %w", h.address(), context.Cause(ctx))
	}
	select {
	case keyErr := <-presented:
		if keyErr != nil {
			return nil, keyErr
		}
		if isAuthFailure(err) {
			return nil, keys.password.explain(keys.refusal(h, strings.Contains(err.Error(), "Too many")))
		}
		if errors.Is(err, io.EOF) {
			return nil, fault.Errorf("%s %w as %s", h.address(), errDropped, h.user).
				Hint("sshd does that if PAM denies the account, as when it has expired: see its log")
		}
	default:
		if isHangUp(err) {
			return nil, hangUp(h, conn)
		}
		if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
			return nil, noCommonAlgorithm(h, mismatch)
		}
	}
	return nil, fmt.Errorf("logging in to %s as %s: %w", h.address(), h.user, err)
}

// isAuthFailure goes by the text, since x/crypto/ssh has no types for these errors.
func isAuthFailure(err error) bool {
	return errors.Is(err, errRefused) || strings.Contains(err.Error(), "unable to authenticate") ||
		strings.Contains(err.Error(), "Too many authentication failures")
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func hangUp(h *hop, conn net.Conn) error {
	if proxy, ok := conn.(*proxyConn); ok {
		return fmt.Errorf("%s %w: ProxyCommand: %s", h.address(), errHungUp, proxy.stderrText())
	}
	return fault.Errorf("%s %w", h.address(), errHungUp).Hint("sshd may be overloaded (MaxStartups) or blocking this address")
}
