// Package login opens SSH connections the way an operator's own ssh would: with its
// ssh_config, agent, keys, certificates, known_hosts and jump hosts.
package login

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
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
	heard    func()
}

func (c *countingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.received.Add(int64(n))
		c.heard()
	}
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

// DialOver logs in as Dial does, but over a connection that is already open.
func (d *Dialer) DialOver(ctx context.Context, r Request, conn net.Conn) (*Client, error) {
	h, err := d.resolve(ctx, r)
	if err != nil {
		return nil, err
	}
	keys, err := d.keys.gather(h)
	if err != nil {
		return nil, err
	}
	defer keys.close()
	ctx, heard, cancel := whileAnswered(ctx, h.timeout)
	defer cancel()
	return d.handshake(ctx, h, func(context.Context) (net.Conn, error) { return conn, nil }, keys, heard)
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
