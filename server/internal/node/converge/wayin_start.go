package converge

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/kind"
)

// This file tries the commands that sshd's unit runs as it starts. The unit itself is never restarted to find
// out: that would close the way in now, also for a fault that is older than the run or has no undo.

//go:embed wayin_start.sh
var startScript string

// startTimeout outlasts systemd's usual limits on a start and a stop.
const startTimeout = 4 * time.Minute

var (
	// starting matches the names of the start commands. supplying and owning match those of the settings
	// that such a command may count on, the latter for folders that systemd hands to the service's account.
	starting  = regexp.MustCompile(`^Exec(Condition|StartPre|StartPost)$`)
	supplying = regexp.MustCompile(`^((Pass|Unset)?Environment|EnvironmentFile|(Load|Set|Import)Credential(Encrypted)?|ExecSearchPath|` +
		`AmbientCapabilities|UMask|PermissionsStartOnly|RootDirectoryStartOnly|Timeout(Start)?Sec)$`)
	owning = regexp.MustCompile(`^(Runtime|State|Cache|Logs|Configuration)Directory(Mode)?$`)
	// sharing matches a setting that lets another account than root write those folders.
	sharing = regexp.MustCompile(`^((User|Group|DynamicUser)=|RuntimeDirectoryMode=.*[2367].?$)`)

	commandWord = regexp.MustCompile(`(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+`)

	errStartUntried = fmt.Errorf("%w: its unit's start commands cannot be tried on this node", transport.ErrUntried)
)

// startup is what sshd's unit does around the start of sshd. Each entry is a setting, as NAME=VALUE.
type startup struct {
	// commands has one command in each entry, and context the settings that they run with.
	commands, context []string
	// invocation tells one start of the unit from another. proven says that the last one ran these commands.
	invocation string
	proven     bool
}

// newStartup takes the unit's settings, and the lines that systemctl shows of its state.
func newStartup(settings, state []string) (s startup) {
	for _, setting := range named(settings, starting) {
		name, value, _ := strings.Cut(setting, "=")
		if value == "" {
			s.commands = slices.DeleteFunc(s.commands, func(command string) bool { return strings.HasPrefix(command, setting) })
		}
		for words := commandWord.FindAllString(value, -1); len(words) > 0; {
			end := slices.Index(append(words, ";"), ";")
			s.commands = append(s.commands, name+"="+strings.Join(words[:end], " "))
			words = words[min(end+1, len(words)):]
		}
	}
	s.context = slices.Concat(named(settings, confining), named(settings, supplying))
	// The running sshd would admit nobody once its folder was shared.
	if !slices.ContainsFunc(settings, func(setting string) bool { return sharing.MatchString(setting) && !strings.HasSuffix(setting, "=root") }) {
		s.context = append(s.context, named(settings, owning)...)
	}

	// A reload of systemd forgets when the commands ran.
	s.proven = slices.Contains(state, "ActiveState=active") && slices.Contains(state, "NeedDaemonReload=no")
	for _, line := range state {
		if id, is := strings.CutPrefix(line, "InvocationID="); is {
			s.invocation = id
		}
		s.proven = s.proven && !strings.Contains(line, "start_time=[n/a]")
	}
	return s
}

// tryStartup runs the start commands that are new, or name a path that has changed. It runs the others only if
// their context has changed. They may not bear repeating while sshd runs, so they must also pass in the old one to count.
func (g *guard) tryStartup(ctx context.Context, now, before startup) error {
	if now.proven && now.invocation != before.invocation {
		return nil
	}
	untested, _ := g.held.split(func(c *change) bool { return !c.tested })
	changed := untested.paths()
	for _, res := range untested.members() {
		changed = append(changed, kind.Paths(res.Desired)...)
	}
	var old, fresh []string
	for _, command := range now.commands {
		if slices.Contains(before.commands, command) && !namesAny(command, changed) {
			old = append(old, command)
		} else {
			fresh = append(fresh, command)
		}
	}

	var doubt error
	if !slices.Equal(now.context, before.context) {
		if err := g.start(ctx, now.context, old); err != nil {
			if g.start(ctx, before.context, old) == nil {
				return err
			}
			doubt = errStartUntried
		}
	}
	if err := g.start(ctx, now.context, fresh); err != nil {
		return err
	}
	return doubt
}

// namesAny reports whether a command names one of the paths, or runs it by its bare name.
func namesAny(command string, paths []string) bool {
	_, line, _ := strings.Cut(command, "=")
	words := pathWord.FindAllString(strings.TrimLeft(line, "-@:+!"), -1)
	return len(words) > 0 && slices.ContainsFunc(paths, func(p string) bool { return slices.Contains(words, p) || words[0] == path.Base(p) })
}

// start has systemd run commands in a service of their own, with a stand-in for sshd.
func (g *guard) start(ctx context.Context, settings, commands []string) error {
	if len(commands) == 0 {
		return nil
	}
	settings = slices.Concat(settings, commands)
	for i, setting := range settings {
		// systemd-run resolves no specifiers.
		if strings.Contains(strings.ReplaceAll(setting, "%%", ""), "%") && !strings.HasSuffix(setting, "%") {
			return errStartUntried
		}
		settings[i] = strings.ReplaceAll(setting, "%%", "%")
	}
	trial := script(startScript, settings...)
	trial.TimeoutNanoseconds = int64(startTimeout)
	said, err := g.node.run(ctx, trial)
	switch verdict, reason, _ := strings.Cut(strings.TrimSpace(said), "\n"); {
	case err != nil:
		return err
	case verdict == "started":
		return nil
	case verdict == "failed":
		return errors.New(reason)
	}
	return errStartUntried
}
