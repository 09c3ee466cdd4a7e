package transport

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"suil.dev/suil/internal/stdio"
)

var (
	//go:embed sandbox_network.sh
	networkScript string
	//go:embed sandbox.sh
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

// copyTimeout outlasts sandbox.sh's own limits, both before the login and after it.
const copyTimeout = 4 * time.Minute

var (
	// ErrNoCopy says that the node lacks the means to start a copy of sshd's unit.
	ErrNoCopy = errors.New("sshd's unit was not tried, since this node cannot start a copy of it in a private network")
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
	// Admitting is the login, with sudo.
	Admitting
	// Writing is that login's access to the folders.
	Writing
)

// A CopyError says how a copy of sshd's unit failed.
type CopyError struct {
	Step  Step
	Fault string
	// Log is the first complaint of systemd or sshd, if there is one.
	Log string
}

func (e *CopyError) Error() string { return e.Fault }

// CopyNetwork returns a line of shell that sets copy_network to a script. See sandbox_network.sh.
func CopyNetwork() string { return "copy_network=" + quote(networkScript) + "\n" }

// ConfirmSandboxedLogin is ConfirmLogin with a copy of sshd's unit, which systemd starts in a private network.
// It returns a [*CopyError] if the copy fails. The unit's settings and the options are each NAME=VALUE:
//
//	client, server, port, device  the connection, as the node sees it
//	folder                        one that the login must be able to write; it may be repeated
//	pid_file                      sshd's PidFile
//	socket                        if set, systemd listens for sshd
//	environment                   takes the place of the unit's environment files
//	config, config_file           the text that takes the place of that file
//	commands_only                 if set, only the start commands are tried, in the node's own network
func (c *Connector) ConfirmSandboxedLogin(ctx context.Context, t Target, settings, options []string) error {
	var folders []string
	var text strings.Builder
	for _, option := range append([]string{"unit=" + strings.Join(settings, "\n")}, options...) {
		if name, value, _ := strings.Cut(option, "="); name == "folder" {
			folders = append(folders, value)
		} else {
			text.WriteString(name + "=" + quote(value) + "\n")
		}
	}
	text.WriteString("exec 3>&2 2>/dev/null\n" + networkScript + copyScript)

	proc, err := c.start(ctx, t, shellProgram(launchScript))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoCarrier, err)
	}
	defer proc.hangUp()
	defer context.AfterFunc(ctx, proc.hangUp)()
	_, _ = fmt.Fprintf(proc.stdin, "%d\n%s", text.Len(), text.String()) // If the script has ended, its status says why.
	var refused error
	if line, _ := proc.readLine(ctx, copyTimeout); line == "ready" {
		refused = c.confirmThrough(ctx, t, proc, folders)
	}
	if !proc.awaitEnd(copyTimeout) || !proc.exited {
		return fmt.Errorf("%w: the connection ended", ErrNoCarrier)
	}
	return copyVerdict(proc.status, proc.stderrText(), refused)
}

// copyVerdict takes how sandbox.sh ended, and the error of the login through it.
func copyVerdict(status int, said string, refused error) error {
	const servingFailed, preparingFailed = 3, 4
	fault, log, _ := strings.Cut(said, "|")
	switch {
	case status == servingFailed:
		return &CopyError{Step: Serving, Fault: fault, Log: log}
	case status == preparingFailed:
		return &CopyError{Step: Preparing, Fault: fault, Log: log}
	case status != 0:
		return ErrNoCopy
	case refused == nil || errors.As(refused, new(*CopyError)):
		return refused
	}
	return &CopyError{Step: Admitting, Fault: refused.Error()}
}
