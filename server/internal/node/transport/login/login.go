// Package login opens SSH connections the way an operator's own ssh would: with its
// ssh_config, agent, keys, certificates, known_hosts and jump hosts.
package login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/cenkalti/backoff/v5"

	"suil.dev/suil/internal/fault"
)

// Options are the server's own settings.
type Options struct {
	// Dir is where the relative file names of a Request start.
	Dir string
	// Confined keeps the files of a Request inside Dir.
	Confined bool
	// SSHConfig names an ssh_config. Empty means OpenSSH's own files, and "none" means none.
	SSHConfig string
	// AcceptedKeys may be nil, and then no unknown host is accepted.
	AcceptedKeys AcceptedKeys
	// Passphrase asks for the passphrase of a key file. It may be nil.
	Passphrase func(keyFile string) ([]byte, error)
}

// Request holds a site's settings for logging in to a node. Host and Timeout must be set. Any other
// field that is zero comes from ssh_config.
type Request struct {
	Host           string
	Port           int
	User           string
	Key            string
	KnownHostsFile string
	ProxyJump      string
	HostKey        string
	AcceptUnknown  bool
	Timeout        time.Duration
	// Password, if set, is for the node itself, and never for a jump host.
	Password *Password
}

// A Client is an authenticated SSH connection.
type Client struct {
	*ssh.Client
	// RoundTrip is a guess at the link's round trip.
	RoundTrip time.Duration
	// HostKey is the key that the host presented, as "type base64".
	HostKey string
	// ByPassword says that the host took the request's password.
	ByPassword bool

	conn *countingConn
}

// Traffic returns how many bytes have come from the host, and are known to have reached it.
func (c *Client) Traffic() int64 { return c.conn.received.Load() + acknowledged(c.conn.Conn) }

type countingConn struct {
	net.Conn
	received atomic.Int64
}

func (c *countingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}

// A Dialer logs in to nodes. It is safe for concurrent use.
type Dialer struct {
	options    Options
	keys       keyring
	knownHosts knownHostsCache
	bastions   bastions
	handshakes handshakeLimit
}

// NewDialer returns a Dialer.
func NewDialer(o Options) *Dialer {
	return &Dialer{options: o, keys: keyring{passphrase: o.Passphrase}}
}

// Close closes the connections to jump hosts, and so those made through them.
func (d *Dialer) Close() { d.bastions.close() }

// Dial logs in on a new connection. Only those to jump hosts are shared.
func (d *Dialer) Dial(ctx context.Context, r Request) (*Client, error) {
	h, err := d.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	return d.logIn(ctx, h)
}

// User returns the name that Dial would log in as.
func (d *Dialer) User(ctx context.Context, r Request) (string, error) {
	if r.User != "" {
		return r.User, nil
	}
	h, err := d.resolve(ctx, r)
	if err != nil {
		return "", err
	}
	return h.user, nil
}

// logIn asks for a passphrase only when the keys that need none will not do, and never
// while a deadline is running. A password comes after all of them.
func (d *Dialer) logIn(ctx context.Context, h *hop) (client *Client, err error) {
	keys, err := d.keys.gather(h)
	if err != nil {
		return nil, err
	}
	defer keys.close()
	keys.password = h.password.begin(h)
	defer func() { keys.password.end(err) }()

	client, err = d.connect(ctx, h, keys)
	if errors.Is(err, errRefused) && d.keys.unlock(keys) {
		client, err = d.connect(ctx, h, keys)
	}
	if errors.Is(err, errRefused) && keys.password.isDue() { // sshd hung up first, or a key stayed locked.
		keys.signers = nil
		client, err = d.connect(ctx, h, keys)
	}
	return client, err
}

func (d *Dialer) connect(ctx context.Context, h *hop, keys *offer) (*Client, error) {
	leave, err := d.handshakes.acquire(ctx, h.endpoint())
	if err != nil {
		return nil, err
	}
	defer leave()

	dial, release, err := d.route(ctx, h)
	if err != nil {
		return nil, err
	}
	client, err := d.retryHandshake(ctx, h, dial, keys)
	if err != nil {
		release()
		return nil, err
	}
	go func() {
		_ = client.Wait() // However it ends, it no longer needs the jump host.
		release()
	}()
	return client, nil
}

// retryHandshake tries again when sshd hangs up before the key exchange, which is how it sheds
// load (MaxStartups). It retries nothing else.
func (d *Dialer) retryHandshake(ctx context.Context, h *hop, dial dialFunc, keys *offer) (client *Client, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, h.timeout, fault.Errorf("no answer within %s", h.timeout).
		Hint("check the address and any firewall; if the node is only slow, raise deployment.timeout"))
	defer cancel()
	// Retry's own error is dropped: if time runs out, the last attempt's says more.
	client, _ = backoff.Retry(ctx, func() (*Client, error) {
		if client, err = d.handshake(ctx, h, dial, keys); errors.Is(err, errHungUp) {
			return nil, err
		}
		return client, backoff.Permanent(err)
	}, backoff.WithMaxTries(6), backoff.WithBackOff(&backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 2 * time.Second,
	}))
	return client, err
}

var (
	errHungUp  = errors.New("closed the connection before the key exchange")
	errDropped = errors.New("closed the connection during the login")
)

func (d *Dialer) handshake(ctx context.Context, h *hop, dial dialFunc, keys *offer) (*Client, error) {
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
	counted := &countingConn{Conn: conn}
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
		if isRefusal(err) {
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

// isRefusal goes by the text, since x/crypto/ssh has no types for these errors.
func isRefusal(err error) bool {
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
