package systemd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"suil.dev/suil/executor/internal/guard"
	"suil.dev/suil/executor/internal/tool"
	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// settleTime is how long a service must stay up if it does not itself say that it is ready.
	settleTime = time.Second
	settlePoll = 25 * time.Millisecond
	// jobTimeout bounds the wait for a unit that has no timeout of its own.
	jobTimeout = 15 * time.Minute
)

// Reread has systemd, if the node runs it, read its unit files again.
func Reread(ctx context.Context) error {
	if !Running() {
		return nil
	}
	return systemctl(ctx, io.Discard, "daemon-reload")
}

// Change carries out a ChangeUnit, and records how to undo it.
func Change(ctx context.Context, op *executorv1.ChangeUnit, journal *guard.Journal, out io.Writer) error {
	name := op.GetName()
	do := func(verb string) error { return systemctl(ctx, out, verb, "--", name) }
	step := func(verb string) guard.Step {
		return func(ctx context.Context) error {
			clearFailure(ctx, name)
			if strings.HasSuffix(name, ".socket") && strings.HasSuffix(verb, "start") {
				return bringUp(ctx, name, verb, io.Discard)
			}
			return systemctl(ctx, io.Discard, verb, "--", name)
		}
	}
	// A unit that must run again is started by a reload step, so that its files are restored first.
	switch op.GetAction() {
	case executorv1.UnitAction_UNIT_ACTION_START:
		journal.Add(step("stop"))
		return bringUp(ctx, name, "start", out)
	case executorv1.UnitAction_UNIT_ACTION_STOP:
		journal.AddReload(step("start"))
		defer clearFailure(ctx, name) // A process may answer the signal with an error.
		return do("stop")
	case executorv1.UnitAction_UNIT_ACTION_RESET_FAILED:
		clearFailure(ctx, name)
		return nil
	case executorv1.UnitAction_UNIT_ACTION_RESTART:
		journal.AddReload(step("restart"))
		return bringUp(ctx, name, "restart", out)
	case executorv1.UnitAction_UNIT_ACTION_RELOAD:
		journal.AddReload(step("reload-or-restart"))
		return bringUp(ctx, name, "reload-or-restart", out)
	case executorv1.UnitAction_UNIT_ACTION_ENABLE:
		journal.Add(func(ctx context.Context) error { return disable(ctx, name, io.Discard) })
		return do("enable")
	case executorv1.UnitAction_UNIT_ACTION_DISABLE:
		journal.Add(step("enable"))
		return disable(ctx, name, out)
	case executorv1.UnitAction_UNIT_ACTION_MASK:
		journal.Add(step("unmask"))
		return do("mask")
	case executorv1.UnitAction_UNIT_ACTION_UNMASK:
		journal.Add(step("mask"))
		return clearLinks(ctx, name, "unmask", out)
	default:
		return errors.New("unknown action on a unit")
	}
}

func systemctl(ctx context.Context, out io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, jobTimeout, fmt.Errorf("timed out after %v", jobTimeout))
	defer cancel()
	return tool.Command("systemctl", append([]string{"--no-ask-password"}, args...)...).Stream(ctx, out)
}

// clearFailure lets a unit start again that has hit its start limit.
func clearFailure(ctx context.Context, name string) {
	_ = systemctl(ctx, io.Discard, "reset-failed", "--", name) // It fails for a unit that is not loaded.
}

// bringUp starts, restarts or reloads a unit and sees that it stays up.
func bringUp(ctx context.Context, name, verb string, out io.Writer) error {
	var client Client
	defer client.Close()
	u := client.unit(ctx, name)
	if property[bool](ctx, u, "Unit", "NeedDaemonReload") || property[string](ctx, u, "Unit", "LoadState") != "loaded" {
		if err := Reread(ctx); err != nil {
			return err
		}
	}
	state := property[string](ctx, u, "Unit", "ActiveState")
	if services := holders(ctx, u, name); len(services) > 0 && (verb != "start" || state != "active") {
		return client.restartSocket(ctx, name, services, out)
	}
	return client.start(ctx, name, verb, out)
}

// start is bringUp for a unit that nothing stands in the way of. If it fails,
// the end of its journal goes to out.
func (c *Client) start(ctx context.Context, name, verb string, out io.Writer) error {
	u := c.unit(ctx, name)
	if property[string](ctx, u, "Unit", "ActiveState") != "active" {
		clearFailure(ctx, name)
	}
	if u.err != nil {
		return u.err
	}

	since := fmt.Sprintf("--since=@%d", time.Now().Unix())
	err := systemctl(ctx, out, verb, "--", name)
	if err == nil {
		err = settle(ctx, u, name)
	}
	if err != nil {
		// The journal is only extra detail, so errors in reading it are ignored.
		_ = tool.Command("journalctl", "--sync").Stream(ctx, io.Discard)
		_ = tool.Command("journalctl", "--quiet", "--output=cat", "--lines=20", since, "--unit="+name).Stream(ctx, out)
	}
	return err
}

// settle fails unless a unit that was just started is up, and stays so.
func settle(ctx context.Context, u *unit, name string) error {
	if endsByItself(ctx, u, name) {
		return u.err
	}
	deadline := time.Now()
	kind := serviceType(ctx, u, name)
	if kind == "simple" || kind == "exec" || kind == "idle" {
		deadline = deadline.Add(settleTime)
	}
	// Every start has a new invocation ID, which reveals a restart between two polls.
	invocation := func() string { return string(property[[]byte](ctx, u, "Unit", "InvocationID")) }
	for first := invocation(); ; time.Sleep(settlePoll) {
		state := property[string](ctx, u, "Unit", "ActiveState")
		restarted := invocation() != first
		switch {
		case u.err != nil:
			return u.err
		case state != "active" && state != "reloading":
			return whyDown(ctx, u, name, state)
		case restarted:
			return fmt.Errorf("%s is not up after its start: systemd keeps restarting it", name)
		case !time.Now().Before(deadline):
			return nil
		}
	}
}

func whyDown(ctx context.Context, u *unit, name, state string) error {
	detail := property[string](ctx, u, "Unit", "SubState")
	if serviceType(ctx, u, name) != "" {
		detail += fmt.Sprintf(", result %s, status %d",
			property[string](ctx, u, "Service", "Result"), property[int32](ctx, u, "Service", "ExecMainStatus"))
	}
	return fmt.Errorf("%s is not up after its start: it is %s (%s)", name, state, detail)
}
