package converge

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/node/execclient"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/kind"
)

// This file tries sshd's next start, with a copy of its unit. The unit itself is never restarted to find
// out: that would close the way in now, also for a fault that is older than the run or has no undo.

// maxFolders is how many of the changed folders a trial login must be able to write.
const maxFolders = 200

// sshdUnit is sshd's unit as it is on disk. It has no settings if no one service runs sshd.
type sshdUnit struct {
	// settings are each NAME=VALUE, and environment holds the lines of its environment files.
	settings, environment []string
	// lacks says what the paths that it names are not, in the words of wayin.sh's say_lacks.
	lacks []string
	// socket holds the settings of its socket unit, if systemd listens for sshd.
	socket []string
	// invocation tells one start of the unit from another. proven says that the last one ran these start commands.
	invocation string
	proven     bool
}

func newSSHDUnit(parts map[string][]string) sshdUnit {
	if len(parts["serves"]) > 0 {
		return sshdUnit{}
	}
	state := parts["state"]
	return sshdUnit{
		settings: parts["service"], environment: parts["environment"], lacks: parts["lacks"], socket: parts["socket"],
		invocation: strings.Join(valuesOf(state, "InvocationID="), ""),
		// A reload of systemd forgets when the commands ran.
		proven: slices.Contains(state, "ActiveState=active") && slices.Contains(state, "NeedDaemonReload=no") &&
			!strings.Contains(strings.Join(state, "\n"), "start_time=[n/a]"),
	}
}

func (u sshdUnit) equals(other sshdUnit) bool {
	return slices.Equal(u.settings, other.settings) && slices.Equal(u.environment, other.environment) && slices.Equal(u.socket, other.socket)
}

// undermined reports whether the changes took away a path that the unit named before them, or changed a file that one of its commands named.
func (u sshdUnit) undermined(before sshdUnit, made changes) bool {
	changed := made.paths()
	for _, res := range made.members() {
		changed = append(changed, kind.Paths(res.Desired)...)
	}
	var lost []string
	for _, lack := range u.lacks {
		if _, p, _ := strings.Cut(lack, " "); !slices.Contains(before.lacks, lack) {
			lost = append(lost, p)
		}
	}
	return slices.ContainsFunc(before.settings, func(setting string) bool {
		return slices.Contains(u.settings, setting) && (namesAny(setting, lost) || strings.HasPrefix(setting, "Exec") && namesAny(setting, changed))
	})
}

// namesAny reports whether a setting names one of the paths, or runs it by its bare name.
func namesAny(setting string, paths []string) bool {
	_, line, _ := strings.Cut(setting, "=")
	words := pathWord.FindAllString(strings.TrimLeft(line, "-@:+!"), -1)
	return len(words) > 0 && slices.ContainsFunc(paths, func(p string) bool { return slices.Contains(words, p) || words[0] == path.Base(p) })
}

// tryNextSSHD logs in to the next sshd, if the changes bear on it.
func (g *guard) tryNextSSHD(ctx context.Context, way *wayIn) error {
	for _, warning := range way.untried(g.way) {
		g.warnOnce(warning)
	}
	reconfigured := way.reconfigured(g.way)
	redefined := !way.unit.equals(g.way.unit) || way.unit.undermined(g.way.unit, g.held)
	var doubt, err error
	if way.starts(g.way) && len(way.unit.settings) > 0 && (reconfigured || redefined) {
		if doubt, err = g.tryUnit(ctx, way); doubt == nil {
			return err
		}
	}
	if reconfigured {
		err = g.trySettings(ctx, way)
	}
	if err == nil && doubt != nil && (redefined || !errors.Is(doubt, transport.ErrNoCopy)) {
		g.warnOnce(doubt.Error())
	}
	return err
}

// tryUnit logs in to a copy of sshd's unit. If that proves nothing either way, doubt says why.
func (g *guard) tryUnit(ctx context.Context, way *wayIn) (doubt, err error) {
	folders, err := g.changedFolders(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", transport.ErrNoCarrier, err)
	}
	next := way.copyOfUnit(transport.UnitCopy{Client: g.login.Client, Server: g.login.Server, Device: way.device, Work: trialWork(folders)})
	err = g.login.ConfirmCopy(ctx, next)
	failure, failed := errors.AsType[*transport.CopyError](err)
	switch {
	case errors.Is(err, transport.ErrNoCopy), errors.Is(err, transport.ErrSlowCopy):
		return err, nil
	case !failed:
		return nil, err
	}

	err = g.describe(failure)
	if failure.Step == transport.Preparing {
		if way.unit.proven && way.unit.invocation != g.way.unit.invocation {
			return errors.New("sshd's unit was not tried, since its start commands fail while sshd runs"), nil
		}
		commands := next
		if commands.CommandsOnly = true; g.login.ConfirmCopy(ctx, commands) == nil {
			return errors.New("sshd's unit was not tried, since its start commands fail in a private network"), nil
		}
	}
	// Only the unit, its environment and sshd's settings can be tried as they were.
	if len(g.way.unit.settings) == 0 || failure.Step <= transport.Serving && way.unit.undermined(g.way.unit, g.held) {
		return nil, err
	}
	for _, control := range g.way.controls(way, next) {
		old, failed := errors.AsType[*transport.CopyError](g.login.ConfirmCopy(ctx, control))
		if !failed || old.Step != failure.Step || old.Step != transport.Admitting && old.Fault != failure.Fault {
			return nil, err
		}
	}
	return fmt.Errorf("sshd's unit was not tried to the end, since a copy of it fails without the run's changes too: %w", err), nil
}

// unwritableScript prints the first of the folders that it cannot write. For one that is missing, the nearest above it counts.
const unwritableScript = `
for folder; do
	at=$folder
	until [ -d "$at/" ]; do at=${at%/*}; done
	[ -w "$at/" ] || { printf %s "$folder"; break; }
done`

// trialWork returns what an executor must manage through the copy: to collect the facts, and to run a command that may write the folders.
func trialWork(folders []string) func(context.Context, *transport.Session) error {
	return func(ctx context.Context, session *transport.Session) error {
		seen, err := execclient.New(session).Observe(ctx, []*executorv1.Probe{kind.FactsProbe(), kind.CommandProbe(script(unwritableScript, folders...))})
		if err != nil {
			return err
		}
		var lack string
		switch facts, command := seen[0], seen[1]; {
		case facts.GetFacts() == nil:
			lack = fmt.Sprintf("Suil could no longer collect facts: %q", facts.GetError())
		case command.GetCommand() == nil:
			lack = fmt.Sprintf("Suil could no longer run a command: %q", command.GetError())
		default:
			i := slices.Index(folders, string(command.GetCommand().GetStdout()))
			if i < 0 {
				return nil
			}
			lack = "root could no longer write " + folders[i]
		}
		return &transport.CopyError{Step: transport.Working, Fault: lack}
	}
}

func (g *guard) describe(failure *transport.CopyError) error {
	switch {
	case failure.Step == transport.Admitting:
		return fmt.Errorf("the next sshd would not admit the login: %w", failure)
	case failure.Step == transport.Working:
		return fmt.Errorf("through the next sshd, %w", failure)
	case failure.Log == "":
		return fmt.Errorf("the next sshd would not run: %w", failure)
	}
	return g.held.quote(fmt.Errorf("the next sshd would not run: %w", failure), failure.Log)
}

// copyOfUnit returns a copy of this unit, for the connection and the work of another.
func (w *wayIn) copyOfUnit(c transport.UnitCopy) transport.UnitCopy {
	c.Settings, c.Socket, c.PIDFile = w.unit.settings, w.unit.socket, strings.Join(valuesOf(w.settings, "pidfile "), "")
	return c
}

// controls returns the copies of this unit that must all fail, for the failure of a copy of a newer one to be old. One has
// the new settings, since the old ones may not suit what else the run has changed. The other has the old.
func (w *wayIn) controls(now *wayIn, failed transport.UnitCopy) (copies []transport.UnitCopy) {
	old := w.copyOfUnit(failed)
	if !slices.Equal(w.unit.environment, now.unit.environment) {
		old.Environment = new(strings.Join(w.unit.environment, "\n"))
	}
	if !w.unit.equals(now.unit) {
		copies = append(copies, old)
	}
	if len(w.settings) > 0 && !slices.Equal(w.settings, now.settings) {
		old.ConfigFile, old.Config = "/etc/ssh/sshd_config", strings.Join(w.settings, "\n")
		for i, option := range w.options {
			if i > 0 && w.options[i-1] == "-f" {
				old.ConfigFile = option
			}
		}
		copies = append(copies, old)
	}
	return copies
}

// changedFolders returns /etc and the folders of the changed paths, as far as this session can write them.
func (g *guard) changedFolders(ctx context.Context) ([]string, error) {
	folders := []string{"/etc"}
	for _, p := range g.held.paths() {
		if folder := path.Dir(p); len(folders) < maxFolders && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	said, err := g.node.run(ctx, script(`for folder; do [ ! -w "$folder" ] || printf '%s\0' "$folder"; done`, folders...))
	writable := strings.Split(said, "\x00")
	return slices.DeleteFunc(folders, func(folder string) bool { return !slices.Contains(writable, folder) }), err
}

// trySettings logs in to an sshd that has the new settings and no unit. It runs in the node's own network, where a login may need a directory server.
func (g *guard) trySettings(ctx context.Context, way *wayIn) error {
	err := g.login.ConfirmNext(ctx, way.options)
	if errors.Is(err, transport.ErrUntried) {
		g.warnOnce(fault.Text(err))
		return nil
	}
	if err == nil {
		return nil
	}
	old := []string{"-f", "/dev/null"}
	for _, setting := range g.way.settings {
		old = append(old, "-o", setting)
	}
	// The old settings would be tried with the new host keys.
	if transport.IsRefusal(err) && len(g.way.settings) > 0 && slices.Equal(way.hostKeys, g.way.hostKeys) && transport.IsRefusal(g.login.ConfirmNext(ctx, old)) {
		g.warnOnce("sshd's configuration refused the login before this run too: mend it before sshd restarts")
		return nil
	}
	return fmt.Errorf("the next sshd would not admit the login: %w", err)
}
