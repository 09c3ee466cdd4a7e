package kind

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Command is a command that runs when all of its conditions allow it.
type Command struct {
	Name      string            `attr:"name,key" doc:"Any name."`
	Run       Argv              `attr:"run" doc:"The command. It fails unless its exit status is 0."`
	User      Account           `attr:"user" doc:"Who runs it. The default is the executor's user, which is root under sudo."`
	Cwd       string            `attr:"cwd" doc:"Where it runs. The default is /."`
	Env       map[string]string `attr:"env" doc:"Environment variables, besides PATH, HOME, USER, LOGNAME and LANG."`
	Stdin     string            `attr:"stdin" doc:"Its standard input: the place for a secret, since any user can read a process's arguments."`
	Timeout   time.Duration     `attr:"timeout" doc:"When to kill it and its children. The default is 5m."`
	Creates   string            `attr:"creates" doc:"Run only if this path does not exist. It must exist afterwards."`
	Unless    Argv              `attr:"unless" doc:"Run only if this command fails. It must succeed afterwards. Plans run it too, so it must change nothing."`
	OnlyIf    Argv              `attr:"only_if" doc:"Run only if this command succeeds. Plans run it too, so it must change nothing."`
	OnRefresh bool              `attr:"on_refresh" doc:"Run only when another resource's change refreshes it."`
	Live      bool              `attr:"live" doc:"Whether it needs a running system. An image build then leaves it out, and says so."`
}

// Validate implements Resource.
func (c *Command) Validate() error {
	for name := range c.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return invalid("env", "%q cannot name a variable", name)
		}
	}
	switch {
	case c.Run == nil:
		return invalid("run", "is required")
	case c.Cwd != "" && !path.IsAbs(c.Cwd):
		return invalid("cwd", "%q is not an absolute path", c.Cwd)
	case c.Creates != "":
		return validatePath("creates", c.Creates)
	}
	return nil
}

func (c *Command) repeats() error {
	if c.Creates == "" && !c.volatile() && !c.OnRefresh {
		return invalid("", "a command with no condition would run every time").hint("add creates, unless, only_if or on_refresh")
	}
	return nil
}

func (c *Command) command(argv Argv) *executorv1.Command {
	command := &executorv1.Command{Argv: argv, User: string(c.User), Cwd: c.Cwd, TimeoutNanoseconds: int64(c.Timeout)}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		command.Env = append(command.Env, name+"="+c.Env[name])
	}
	return command
}

// Probes implements Resource.
func (c *Command) Probes() []*executorv1.Probe {
	var probes []*executorv1.Probe
	if c.Creates != "" {
		probes = append(probes, PathProbe(&executorv1.PathProbe{Path: c.Creates}))
	}
	for _, condition := range []Argv{c.Unless, c.OnlyIf} {
		if condition != nil {
			probes = append(probes, CommandProbe(c.command(condition)))
		}
	}
	return probes
}

// Diff implements Resource.
func (c *Command) Diff(in Input) (Diff, error) {
	d := Diff{Effect: Wide}
	switch {
	case in.Verifying:
		if !c.done(in.Observed) {
			c.explainUndone(&d)
		}
		return d, nil
	case c.OnRefresh && in.Refresh == NoRefresh:
		d.Certain = true
		return d, nil
	case c.done(in.Observed):
		return d, nil
	case c.OnlyIf != nil:
		onlyIf := in.Observed[len(in.Observed)-1].GetCommand()
		if onlyIf.GetMissing() != "" {
			return d, missing("only_if cannot run: %s", onlyIf.GetMissing())
		} else if onlyIf.GetStatus() != 0 {
			return d, nil
		}
	}
	command := c.command(c.Run)
	command.Stdin = []byte(c.Stdin)
	d.Effect = Unbounded
	// Each change is named after its attribute, which is how a secret in it is withheld.
	d.showText("run", cmp.Or(strings.TrimSpace(c.Run.String()), `""`))
	d.showText("user", string(c.User))
	d.showText("cwd", c.Cwd)
	d.showText("env", Argv(command.GetEnv()).String())
	d.showText("stdin", strings.TrimSuffix(c.Stdin, "\n"))
	d.run(&executorv1.Run{Command: command, Reload: c.OnRefresh})
	return d, nil
}

// showText shows an attribute that is set. Several lines are shown as lines that are added.
func (d *Diff) showText(attribute, text string) {
	switch first, _, several := strings.Cut(text, "\n"); {
	case several:
		d.change(attribute, "", first+" …")
		d.Changes[len(d.Changes)-1].Diff = udiff.Unified("/dev/null", attribute, "", text+"\n")
	case text != "":
		d.change(attribute, "", text)
	}
}

// done reports whether creates or unless says that the command has done its job.
// An unless that cannot start counts as failed, since the command may be what installs it.
func (c *Command) done(observed []*executorv1.Observation) bool {
	if c.Creates != "" {
		if observed[0].GetPath().GetType() != typeAbsent {
			return true
		}
		observed = observed[1:]
	}
	return c.Unless != nil && observed[0].GetCommand().GetMissing() == "" && observed[0].GetCommand().GetStatus() == 0
}

func (c *Command) explainUndone(d *Diff) {
	if c.Creates != "" {
		d.change("creates", string(Absent), c.Creates)
	}
	if c.Unless != nil {
		d.change("unless", "fails", "succeeds")
	}
}

func (c *Command) after() []ID    { return []ID{{"user", string(c.User)}, {"directory", c.Cwd}} }
func (c *Command) volatile() bool { return c.Unless != nil || c.OnlyIf != nil }
func (*Command) refreshable()     {}
func (*Command) action()          {}

// String returns a command for people to read.
func (a Argv) String() string {
	if a.isScript() {
		return a[2]
	}
	words := slices.Clone(a)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}
