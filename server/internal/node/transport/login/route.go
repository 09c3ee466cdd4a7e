package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/stdio"
)

// A dialFunc opens a byte stream to an sshd.
type dialFunc func(context.Context) (net.Conn, error)

// route returns the way to a hop, having logged in to any jump host on it. The caller
// calls release when it has closed all that it dialled.
func (d *Dialer) route(ctx context.Context, h *hop) (dial dialFunc, release func(), err error) {
	switch {
	case h.via != nil:
		b, err := d.bastions.acquire(ctx, h.via, d.logIn)
		if err != nil {
			return nil, nil, fmt.Errorf("jump host %s: %w", h.via.alias, err)
		}
		dial = func(ctx context.Context) (net.Conn, error) { return b.dial(ctx, h.address()) }
		return dial, func() { d.bastions.release(b) }, nil
	case h.proxyCommand != "":
		return func(context.Context) (net.Conn, error) { return startProxy(h.proxyCommand) }, func() {}, nil
	}
	return func(ctx context.Context) (net.Conn, error) { return dialTCP(ctx, h.address()) }, func() {}, nil
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	// Given a deadline, the dialer could time out a moment before the context has a cause.
	dialing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	conn, err := new(net.Dialer).DialContext(dialing, "tcp", address)
	if err == nil {
		return tune(conn), nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if dns, ok := errors.AsType[*net.DNSError](err); ok {
		err = fault.Errorf("cannot resolve the name: %s", dns.Err).Hint("set deployment.ssh_host to the node's address")
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = fault.Errorf("%w", errno).Hint("check that the node is up, and that sshd listens at that address and port")
	}
	return nil, fmt.Errorf("connecting to %s: %w", address, err)
}

// A proxyConn is the input and output of a ProxyCommand.
type proxyConn struct {
	net.Conn
	stop   func()
	stderr bytes.Buffer
	exited chan struct{}
}

// startProxy runs a command from the operator's ssh_config. A site cannot give one.
func startProxy(command string) (net.Conn, error) {
	ctx, stop := context.WithCancel(context.Background())
	p := &proxyConn{stop: stop, exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "exec "+command)
	cmd.Stderr, cmd.WaitDelay = &p.stderr, time.Second
	// In its own session the command survives Ctrl-C, so that the run can stop cleanly.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("starting ProxyCommand: %w", err)
	}
	p.Conn = stdio.Conn(stdout, stdin)
	context.AfterFunc(ctx, func() {
		defer close(p.exited)
		_ = cmd.Wait() // It was killed, or its error output says why it ended.
	})
	return p, nil
}

func (p *proxyConn) Close() error {
	p.stop()
	return p.Conn.Close()
}

// stderrText ends the command and returns its error output.
func (p *proxyConn) stderrText() string {
	p.stop()
	<-p.exited
	return fmt.Sprintf("%q", strings.TrimSpace(p.stderr.String()))
}
