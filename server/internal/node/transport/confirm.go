package transport

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"suil.dev/suil/internal/stdio"
	"suil.dev/suil/server/internal/node/transport/login"
)

// ErrUntried says that no sshd could be started to try a login with.
var ErrUntried = errors.New("sshd's new configuration was not tried with a login")

// refusal is the error of a login that got past sshd, and no further.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// IsRefusal reports whether the node turned a login down. Trying again would only get the server blocked.
func IsRefusal(err error) bool { return login.IsRefused(err) || errors.As(err, new(refusal)) }

// IsTimeout reports whether a login ran out of time, at any step.
func IsTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, login.ErrNoAnswer) || errors.As(err, new(overdue))
}

// standIn is a script that greets the server as an executor does.
const standIn = `#!/bin/sh
rm -f "$0"; printf '\n%s ` + stdio.Hello + `\n' "${1#-token=}"
`

// ConfirmLogin checks that a later run could reach the node. On a new connection, as the
// declared user, it does all that Connect does, with a stand-in for the executor.
func (c *Connector) ConfirmLogin(ctx context.Context, t Target) error {
	client, err := c.logins.Dial(ctx, t.request())
	if err != nil {
		return err
	}
	return c.confirm(ctx, t, client)
}

// confirm does with a login what a run would.
func (c *Connector) confirm(ctx context.Context, t Target, client *login.Client) error {
	proc, err := c.startOver(ctx, t, client, shellProgram(standIn))
	if err == nil {
		proc.hangUp()
	}
	return err
}

// startOver starts a program through a login.
func (c *Connector) startOver(ctx context.Context, t Target, client *login.Client, prog program) (*process, error) {
	sh, err := sshShell(ctx, client, t.timeout())
	if err != nil {
		return nil, refusal{err}
	}
	b, err := c.bootstrap(t, prog)
	if err != nil {
		sh.hangUp()
		return nil, err
	}
	proc, err := b.run(ctx, sh)
	if err != nil {
		return nil, refusal{err}
	}
	return proc, nil
}

// ConfirmNextLogin is ConfirmLogin with an sshd that has just read its configuration. The
// executor starts one with the options, for one connection that has the ends of the session's.
func (c *Connector) ConfirmNextLogin(ctx context.Context, t Target, s *Session, options []string) error {
	client, server := s.Ends()
	args := append([]string{"-try-sshd", "--", client.String(), server.String()}, options...)
	proc, err := c.start(ctx, t, program{choose: c.executors.For, args: args})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUntried, err)
	}
	defer proc.hangUp()
	return c.logInThrough(ctx, t, proc, func(client *login.Client) error { return c.confirm(ctx, t, client) })
}

// logInThrough logs in over a process that carries one connection to an sshd, uses the login, and then ends that process's input.
func (c *Connector) logInThrough(ctx context.Context, t Target, carrier *process, use func(*login.Client) error) error {
	conn := stdio.Conn(carrier.out, carrier.stdin)
	defer conn.Close()
	inner, err := c.logins.DialOver(ctx, t.request(), conn)
	if err != nil {
		return err
	}
	return use(inner)
}

// readLine returns the next line that the process prints. It hangs up if that does not come in time.
func (p *process) readLine(ctx context.Context, limit time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(ctx, p.hangUp)()
	line, err := p.out.ReadSlice('\n')
	return printable(string(line)), err
}

// Ends returns the ends of the SSH connection as the node sees them. They are zero if it did not say.
func (s *Session) Ends() (client, server netip.AddrPort) {
	fields := s.process.connection
	if len(fields) != 4 {
		return client, server
	}
	parse := func(address, port string) netip.AddrPort {
		if strings.Contains(address, ":") {
			address = "[" + address + "]"
		}
		at, _ := netip.ParseAddrPort(address + ":" + port)
		return at
	}
	return parse(fields[0], fields[1]), parse(fields[2], fields[3])
}
