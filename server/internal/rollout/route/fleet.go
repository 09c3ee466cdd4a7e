// Package route reaches the nodes of a revision. It turns a node's deployment
// into a route, and keeps a pushed site away from the server's own files.
package route

import (
	"context"
	"errors"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/converge"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// Options configure a Fleet.
type Options struct {
	Store store.Store
	Keys  *secret.Keys
	// Remote has the transport's settings for the site in the server's own folder.
	Remote transport.Options
	// Credentials is the one folder whose files a pushed site may name.
	Credentials string
}

// Fleet makes routes to nodes. It is safe for concurrent use.
type Fleet struct {
	store         store.Store
	keys          *secret.Keys
	own, confined *transport.Connector
}

// New returns a Fleet.
func New(o Options) *Fleet {
	own := o.Remote
	own.AcceptedKeys = hostKeys{o.Store}
	confined := own
	confined.Dir, confined.Confined = o.Credentials, true
	return &Fleet{store: o.Store, keys: o.Keys, own: transport.NewConnector(own), confined: transport.NewConnector(confined)}
}

// Close closes the connections that nodes share.
func (f *Fleet) Close() error {
	return errors.Join(f.own.Close(), f.confined.Close())
}

// Route is the way to one node: calling it starts an executor there. A test can
// stand in for a node with any function that returns a session.
type Route func(context.Context, transport.Purpose) (*converge.Session, error)

// Route returns the way to a node of a revision. An error is a mistake in the site.
func (f *Fleet) Route(of *revision.Revision, node *site.Node) (Route, error) {
	d := node.Deployment
	password, err := d.Password(f.keys)
	if err != nil {
		return nil, err
	}
	target := transport.Target{
		Node:               node.Name,
		Local:              d.Transport == site.TransportLocal,
		Host:               d.SSHHost,
		Port:               d.SSHPort,
		User:               d.SSHUser,
		Key:                d.SSHKey,
		KnownHostsFile:     d.SSHKnownHostsFile,
		ProxyJump:          d.SSHProxyJump,
		HostKey:            d.SSHHostKey,
		AcceptUnknownHosts: d.SSHAcceptUnknownHosts,
		Sudo:               d.Sudo,
		SudoPassword:       password,
		ExecutorDirs:       d.ExecutorDirs,
		Timeout:            d.Timeout,
	}
	connector := f.own
	if of.Confined {
		connector = f.confined
	}
	return func(ctx context.Context, purpose transport.Purpose) (*converge.Session, error) {
		return dial(ctx, connector, target, purpose)
	}, nil
}

// dial starts an executor, and describes the login that the guard must keep working.
func dial(ctx context.Context, connector *transport.Connector, target transport.Target, purpose transport.Purpose) (*converge.Session, error) {
	purpose.Password = passwordFor(ctx, target.Node)
	conn, err := connector.Connect(ctx, target, purpose)
	if err != nil {
		return nil, err
	}
	login := converge.Login{Bootstrap: purpose.BootstrapUser != "", Logged: conn.Logged(), Far: conn.Far()}
	declared := conn.User()
	if login.Bootstrap {
		if declared, err = connector.LoginName(ctx, target); err != nil {
			conn.Close()
			return nil, err
		}
	}
	for _, user := range []string{declared, purpose.BootstrapUser} {
		if user != "" {
			login.Users = append(login.Users, user)
		}
	}
	if !target.Local {
		login.Confirm = func(ctx context.Context) error { return connector.ConfirmLogin(ctx, target) }
		login.Client, login.Server = conn.Ends()
		login.ConfirmNext = func(ctx context.Context, options []string) error {
			return connector.ConfirmNextLogin(ctx, target, conn, options)
		}
		login.ConfirmCopy = func(ctx context.Context, unit transport.UnitCopy) error {
			return connector.ConfirmCopyLogin(ctx, target, unit)
		}
	}
	return &converge.Session{Conn: conn, Login: login, HostKey: conn.HostKey()}, nil
}

// Failure returns an error as a node's failure.
func Failure(reason suilv1.FailureReason, err error) *suilv1.Failure {
	return &suilv1.Failure{
		Reason:  reason,
		Message: strings.ToValidUTF8(err.Error(), "\uFFFD"),
		Hint:    strings.ToValidUTF8(fault.HintOf(err), "\uFFFD"),
	}
}
