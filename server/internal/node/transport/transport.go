// Package transport starts an executor on a node and returns a gRPC connection to it.
//
// It logs in (package login), runs bootstrap.sh in one shell, and has that upload the
// executor (package payload), verify it and start it under sudo. The shell's input
// and output then carry gRPC. It knows nothing of the executor's service.
package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/transport/login"
	"suil.dev/suil/server/internal/node/transport/payload"
)

// ErrLocked says that another run is changing the node.
var ErrLocked = errors.New("the node is locked")

const (
	defaultTimeout = 30 * time.Second
	// lockGrace gives the executor of a run that has just ended time to exit and release the lock.
	lockGrace = 3 * time.Second
)

// AcceptedKeys stores the host keys accepted on first contact.
type AcceptedKeys = login.AcceptedKeys

// Options are the server's own settings, as opposed to a site's.
type Options struct {
	// Dir is where a site's relative file names start.
	Dir string
	// Confined forbids a site to use the local transport, or any file outside Dir.
	Confined bool
	// SSHConfig names an ssh_config. Empty means OpenSSH's own files, and "none" means none.
	SSHConfig string
	// AcceptedKeys stores host keys. Without it an unknown host is never accepted.
	AcceptedKeys AcceptedKeys
	// SudoPassword is used for nodes that have no sudo_password.
	SudoPassword string
	// Passphrase asks for the passphrase of a key file, at most once a key. It may be nil.
	Passphrase func(keyFile string) ([]byte, error)
	// Executors, if not nil, are pushed in place of this program's own.
	Executors *payload.Executors
}

// Target is a node's deployment, decrypted. A zero field is unset.
type Target struct {
	Node               string
	Local              bool
	Host               string
	Port               int
	User               string
	Key                string
	KnownHostsFile     string
	ProxyJump          string
	HostKey            string
	AcceptUnknownHosts bool
	Sudo               *bool
	SudoPassword       string
	ExecutorDirs       []string
	// Timeout bounds each step of starting the executor.
	Timeout time.Duration

	// password is set only for a bootstrap user's login.
	password *Password
}

func (t Target) timeout() time.Duration { return cmp.Or(t.Timeout, defaultTimeout) }

func (t Target) request() login.Request {
	return login.Request{
		Host:           cmp.Or(t.Host, t.Node),
		Port:           t.Port,
		User:           t.User,
		Key:            t.Key,
		KnownHostsFile: t.KnownHostsFile,
		ProxyJump:      t.ProxyJump,
		HostKey:        t.HostKey,
		AcceptUnknown:  t.AcceptUnknownHosts,
		Timeout:        t.timeout(),
		Password:       t.password,
	}
}

// Purpose is what a connection is for.
type Purpose struct {
	// ReadOnly starts an executor that refuses operations, and so needs no lock.
	ReadOnly bool
	// Image says that the node is an image that is being built. An executor in a chroot knows that by itself.
	Image bool
	// Holder names the run to anyone who finds the node locked.
	Holder string
	// BootstrapUser logs in instead of the target's user.
	BootstrapUser string
	// Password, if set, is that user's.
	Password *Password
}

// A Connector starts executors. It is safe for concurrent use, and shares keys,
// connections to jump hosts and the uplink between nodes.
type Connector struct {
	options   Options
	logins    *login.Dialer
	executors *payload.Executors
	uplink    uplink
}

// NewConnector returns a Connector. It reads nothing until it is used.
func NewConnector(o Options) *Connector {
	return &Connector{
		options:   o,
		executors: cmp.Or(o.Executors, payload.NewExecutors("")),
		logins: login.NewDialer(login.Options{
			Dir:          o.Dir,
			Confined:     o.Confined,
			SSHConfig:    o.SSHConfig,
			AcceptedKeys: o.AcceptedKeys,
			Passphrase:   o.Passphrase,
		}),
	}
}

// Close closes the connections to jump hosts.
func (c *Connector) Close() error {
	c.logins.Close()
	return nil
}

// Connect starts an executor on a node. The context bounds only the start.
func (c *Connector) Connect(ctx context.Context, t Target, p Purpose) (*Session, error) {
	if p.BootstrapUser != "" {
		t.User, t.password = p.BootstrapUser, cmp.Or(p.Password, new(Password))
	}
	lockWait := lockGrace
	if t.Local { // Several local nodes are one machine, and take turns.
		lockWait = t.timeout()
	}
	proc, err := c.start(ctx, t, program{
		choose: c.executors.For,
		args: []string{
			"-holder=" + printable(p.Holder),
			fmt.Sprintf("-read-only=%t", p.ReadOnly),
			fmt.Sprintf("-image=%t", p.Image),
			"-lock-wait=" + lockWait.String(),
		},
		startDelay: lockWait,
	})
	if err != nil {
		return nil, err
	}
	return newSession(proc)
}

// LoginName returns the user that the target logs in as, even if only ssh_config names
// it. The local transport does not log in, and has none.
func (c *Connector) LoginName(ctx context.Context, t Target) (string, error) {
	if t.Local {
		return "", nil
	}
	return c.logins.User(ctx, t.request())
}

func (c *Connector) bootstrap(t Target, prog program) (*bootstrap, error) {
	t.SudoPassword = cmp.Or(t.SudoPassword, c.options.SudoPassword)
	return newBootstrap(t, prog, &c.uplink)
}

func (c *Connector) start(ctx context.Context, t Target, prog program) (*process, error) {
	b, err := c.bootstrap(t, prog)
	if err != nil {
		return nil, err
	}
	sh, err := c.openShell(ctx, t)
	if err != nil {
		return nil, err
	}
	b.choosePassword(sh)
	return b.run(ctx, sh)
}

func (c *Connector) openShell(ctx context.Context, t Target) (*shell, error) {
	if t.Local {
		if c.options.Confined {
			return nil, fault.Errorf("a pushed site may not use transport: local").Hint("reach the server's machine by SSH, like any node")
		}
		return localShell()
	}
	client, err := c.logins.Dial(ctx, t.request())
	if err != nil {
		return nil, err
	}
	if isFar(client) {
		go client.Prime()
	}
	return sshShell(ctx, client, t.timeout())
}
