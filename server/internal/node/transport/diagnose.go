package transport

import (
	"cmp"
	"fmt"
	"strings"
	"syscall"
	"time"

	"suil.dev/suil/internal/fault"
)

// exitStatusWait is how long to wait, once a shell's output has ended, for its exit status.
const exitStatusWait = 2 * time.Second

// exitReason says how the shell ended.
func (p *process) exitReason() string {
	const signalled = 128 // A shell exits with this plus the signal that killed its command.
	switch {
	case !p.awaitEnd(exitStatusWait):
		return "the node stopped answering"
	case !p.exited:
		return "the SSH connection was closed"
	case p.status > signalled:
		return fmt.Sprintf("it was ended by signal %d (%s)", p.status-signalled, syscall.Signal(p.status-signalled))
	}
	return fmt.Sprintf("it exited with status %d", p.status)
}

// ended returns the error for a step during which the shell's output ended.
func (b *bootstrap) ended(step string) error {
	exitReason := b.process.exitReason()
	return fmt.Errorf("%s: %s", step, cmp.Or(b.process.stderrText(), exitReason))
}

func (b *bootstrap) shellFailure() error {
	exitReason := b.process.exitReason()
	said := strings.TrimSpace(b.process.stderrText() + " " + b.noise)
	return fault.Errorf("logged in, but cannot run %s: %s", shellPath, cmp.Or(said, exitReason)).
		Hint("the user needs a working shell, a password that has not expired, and no forced command")
}

// overdue is the error of a step that ran out of time.
type overdue struct {
	limit   time.Duration
	awaited string
}

func (o overdue) Error() string { return fmt.Sprintf("waited %s for %s", o.limit, o.awaited) }

func tooSlow(limit time.Duration, awaited string) error {
	return fault.Errorf("%w", overdue{limit, awaited}).Hint("if the node is only slow, raise deployment.timeout")
}

func missingTool(tool string) error {
	hint := "install coreutils or BusyBox there"
	switch tool {
	case "sudo":
		hint = "install it with --bootstrap-user root, log in as root, or set deployment.sudo to no"
	case "/dev/null":
		hint = "in a chroot, mount /dev with `mount --bind /dev ROOT/dev`"
	}
	return fault.Errorf("the node has no %s", tool).Hint("%s", hint)
}

// withSudoHint adds the fix to an error that quotes one of sudo's refusals.
func withSudoHint(err error) error {
	const grant = "grant the user all commands in sudoers, or make first contact with --bootstrap-user root"
	if text := err.Error(); strings.Contains(text, "password is required") || strings.Contains(text, "authentication is required") {
		return fault.Errorf("%w", sudoAsksError{err}).Hint("set deployment.sudo_password or SUIL_SUDO_PASSWORD, or grant the user NOPASSWD: ALL in sudoers")
	}
	for _, refusal := range []struct{ text, hint string }{
		{"must have a tty", "sudoers sets requiretty; exempt the login user with `Defaults:USER !requiretty`"},
		{"not in the sudoers", grant},
		{"not allowed to", grant},
		{"may not run sudo", grant},
		{"I can't do that", grant}, // sudo-rs
	} {
		if strings.Contains(err.Error(), refusal.text) {
			return fault.Errorf("%w", err).Hint("%s", refusal.hint)
		}
	}
	return err
}
