package transport

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"suil.dev/suil/internal/stdio"
	"suil.dev/suil/server/internal/node/transport/login"
)

var (
	//go:embed network.sh
	networkScript string
	//go:embed unitcopy.sh
	copyScript string
)

// launchScript greets the server, and runs the script that then comes on its input, in a private network. Arguments would
// end up in sudo's log. If the running sshd confines its logins, it has systemd run the script.
const launchScript = `#!/bin/sh
rm -f "$0"
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C
printf '\n%s ` + stdio.Hello + `\n' "${1#-token=}"
set -- unshare --net sh -ec 'read -r size; eval "$(head -c "$size")"'
[ -w /run/systemd/system ] && unshare --net ip link set lo up 2>/dev/null || set -- systemd-run --quiet --collect --pipe --setenv LC_ALL=C "$@"
exec "$@"
`

// copyTimeout outlasts unitcopy.sh's own limits, both before the login and after it.
const copyTimeout = 4 * time.Minute

var (
	// ErrNoCopy says that the node lacks the means to start a copy of sshd's unit.
	ErrNoCopy = errors.New("sshd's unit was not tried, since this node cannot start a copy of it in a private network")
	// ErrSlowCopy says that Suil's patience ended before the unit's own.
	ErrSlowCopy = errors.New("sshd's unit was not tried, since a copy of it was still starting after 2 minutes")
	// ErrNoCarrier says that the login failed which was to start the copy.
	ErrNoCarrier = errors.New("the next sshd was not tried")
)

// A Step is a part of the trial of a copy of sshd's unit.
type Step int

// The steps in which a copy can fail.
const (
	// Preparing is the unit's start commands.
	Preparing Step = iota
	// Serving is to start, listen, and go on running.
	Serving
	// Admitting is the login, with sudo, and the start of the executor.
	Admitting
	// Working is what that executor is asked to do.
	Working
)

// A CopyError says how a copy of sshd's unit failed.
type CopyError struct {
	Step  Step
	Fault string
	// Log is the first complaint of systemd or sshd, if there is one.
	Log string
}

func (e *CopyError) Error() string { return e.Fault }

// CopyNetwork returns a line of shell that sets copy_network to a script. See network.sh.
func CopyNetwork() string { return "copy_network=" + quote(networkScript) + "\n" }

// A UnitCopy is a copy of sshd's unit, to be started in a private network.
type UnitCopy struct {
	// Settings are the unit's, each as NAME=VALUE.
	Settings []string
	// Client, Server and Device are the connection, as the node sees it.
	Client, Server netip.AddrPort
	Device         string
	// Work tries a read-only executor that was started through the copy.
	Work func(context.Context, *Session) error
	// PIDFile is sshd's own setting of that name.
	PIDFile string
	// Socket holds the settings of the socket unit, if systemd listens for sshd.
	Socket []string
	// Environment, unless it is nil, takes the place of the unit's environment files.
	Environment *string
	// Config takes the place of the file ConfigFile, if that is set.
	ConfigFile, Config string
	// CommandsOnly tries only the start commands, and in the node's own network.
	CommandsOnly bool
}

// script returns unitcopy.sh, after the variables that it reads.
func (u UnitCopy) script() string {
	var text strings.Builder
	set := func(name, value string) { text.WriteString(name + "=" + quote(value) + "\n") }
	set("unit", strings.Join(u.Settings, "\n"))
	set("client", u.Client.Addr().WithZone("").String())
	set("server", u.Server.Addr().WithZone("").String())
	set("port", fmt.Sprint(u.Server.Port()))
	set("device", u.Device)
	set("pid_file", u.PIDFile)
	set("socket", strings.Join(u.Socket, "\n"))
	if u.Environment != nil {
		set("environment", *u.Environment)
	}
	if u.ConfigFile != "" {
		set("config_file", u.ConfigFile)
		set("config", u.Config)
	}
	if u.CommandsOnly {
		set("commands_only", "yes")
	}
	return text.String() + "exec 3>&2 2>/dev/null\n" + networkScript + copyScript
}

// ConfirmCopyLogin is ConfirmLogin with a copy of sshd's unit, and the real executor. It returns a [*CopyError] if the copy fails.
func (c *Connector) ConfirmCopyLogin(ctx context.Context, t Target, u UnitCopy) error {
	proc, err := c.start(ctx, t, shellProgram(launchScript))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoCarrier, err)
	}
	defer proc.hangUp()
	defer context.AfterFunc(ctx, proc.hangUp)()
	script := u.script()
	_, _ = fmt.Fprintf(proc.stdin, "%d\n%s", len(script), script) // If the script has ended, its status says why.
	var refused error
	if line, _ := proc.readLine(ctx, copyTimeout); line == "ready" {
		refused = c.logInThrough(ctx, t, proc, func(client *login.Client) error { return c.work(ctx, t, client, u) })
	}
	if !proc.awaitEnd(copyTimeout) || !proc.exited {
		return fmt.Errorf("%w: the connection ended", ErrNoCarrier)
	}
	return copyVerdict(proc.status, proc.stderrText(), refused)
}

// work starts the executor through a login to the copy, whose limits it inherits.
func (c *Connector) work(ctx context.Context, t Target, client *login.Client, u UnitCopy) error {
	proc, err := c.startOver(ctx, t, client, program{choose: c.executors.For, args: []string{"-read-only"}})
	if err != nil {
		return err
	}
	session, err := newSession(proc)
	if err != nil {
		return err
	}
	defer session.Close()
	return u.Work(ctx, session)
}

// copyVerdict takes how unitcopy.sh ended, and the error of the login through it.
func copyVerdict(status int, said string, refused error) error {
	const servingFailed, preparingFailed, stillStarting = 3, 4, 5
	fault, log, _ := strings.Cut(said, "|")
	switch {
	case status == servingFailed:
		return &CopyError{Step: Serving, Fault: fault, Log: log}
	case status == preparingFailed:
		return &CopyError{Step: Preparing, Fault: fault, Log: log}
	case status == stillStarting:
		return ErrSlowCopy
	case status != 0:
		return ErrNoCopy
	case refused == nil || errors.As(refused, new(*CopyError)):
		return refused
	}
	fault, _, _ = strings.Cut(refused.Error(), " runtime stack:") // An executor that crashed says why first.
	return &CopyError{Step: Admitting, Fault: fault}
}
