package command

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

func (a *app) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [TARGET...] -- PROGRAM [ARG...]",
		Short: "Run a program on nodes",
		Long: `Run a program on nodes, once, and show each distinct output under the nodes that
gave it. It asks first. The exit status is 1 if the program failed or timed out
anywhere, or a node could not be reached.

No shell reads the arguments. With --shell there is one, which sh runs.
History shows the command to every role, so keep secrets out of it. Its output
is stored sealed, and only an admin can read that.

` + adHocHelp,
		Example: `suilctl exec --all -- uptime
suilctl exec --role web --yes --shell -- 'ss -tn | wc -l'
suilctl exec db1 --user postgres --timeout 30s -- psql -c 'select 1'`,
	}
	flags, call := a.addAdHocFlags(cmd), &suilv1.CommandCall{}
	yes := cmd.Flags().BoolP("yes", "y", false, "run it without a question")
	shell := cmd.Flags().Bool("shell", false, "the command is one string, for sh")
	addOverridePolicy(cmd.Flags(), &flags.scope.OverridePolicy)
	addText(cmd.Flags(), &call.User, "user", "run it as this `user` in place of root")
	addDuration(cmd.Flags(), &call.Timeout, "timeout", "kill it and its children after this `time`; the default is 5m")
	cmd.RunE = a.action(func(ctx context.Context, args []string) (err error) {
		var nodes []string
		if nodes, call.Argv, err = splitCommand(args, cmd.ArgsLenAtDash(), *shell); err != nil {
			return err
		}
		scope, err := flags.request(nodes)
		if err != nil {
			return err
		}
		if err := a.canAskToRun(*yes); err != nil {
			return err
		}
		if err := a.connectToApply(ctx, scope.GetRevision()); err != nil {
			return err
		}
		if !*yes {
			if err := a.confirmTargets(ctx, call, scope); err != nil {
				return err
			}
		}
		return a.exec(ctx, "", func(ctx context.Context, _ step) (*suilv1.Run, error) {
			return a.client.StartCommand(ctx, scope, call)
		})
	})
	return cmd
}

// splitCommand returns the targets and the command. Dash is how many arguments come before "--", or -1.
func splitCommand(args []string, dash int, shell bool) (nodes, argv []string, _ error) {
	if dash < 0 && shell && len(args) > 0 {
		dash = len(args) - 1
	}
	if dash < 0 || dash == len(args) {
		return nil, nil, fault.Invalid.Errorf("no program is given").Hint("put it after --, as in: suilctl exec web1 -- uptime")
	}
	switch nodes, argv = args[:dash], args[dash:]; {
	case !utf8.ValidString(strings.Join(argv, " ")):
		return nil, nil, fault.Invalid.Errorf("the command is not UTF-8 text")
	case shell && len(argv) > 1:
		return nil, nil, fault.Invalid.Errorf("--shell takes one string, and there are %d", len(argv)).Hint("put the whole command in quotes")
	case shell:
		argv = []string{"/bin/sh", "-c", argv[0]}
	}
	return nodes, argv, nil
}

// canAskToRun refuses a command that would have to ask where nobody can answer.
func (a *app) canAskToRun(yes bool) error {
	if !yes && (a.settings.JSON || !a.console.In.Terminal) {
		return fault.Invalid.Errorf("cannot ask before running a command without a terminal, or with --json").Hint("pass --yes to run it without a question")
	}
	return nil
}

// confirmTargets asks about the nodes that the scope selects, and ties the scope to the revision that gave them.
func (a *app) confirmTargets(ctx context.Context, call *suilv1.CommandCall, scope *suilv1.StartRunRequest) error {
	selected, err := a.client.Actions.SelectNodes(ctx, &suilv1.SelectNodesRequest{Revision: scope.GetRevision(), Targets: scope.GetTargets()})
	if err != nil {
		return err
	}
	scope.Revision = selected.GetRevision()
	return a.confirmCommand(ctx, call, selected.GetNodes())
}

func (a *app) confirmCommand(ctx context.Context, call *suilv1.CommandCall, nodes []string) error {
	a.console.Print(a.width().CommandToRun(call, nodes)...)
	return a.askToGoAhead(ctx, "Run it on "+phrase.Count(len(nodes), "node"), "nothing was run")
}

// exec starts the run of a command, and shows how it ended.
func (a *app) exec(ctx context.Context, key string, start starter) error {
	run, err := a.followAdHoc(ctx, start, key)
	if err != nil {
		return err
	}
	// After Ctrl-C the user still wants to know where it has run.
	if err := a.showCommandResults(context.WithoutCancel(ctx), run); err != nil {
		return err
	}
	return a.exitForAdHoc(run)
}

func (a *app) showCommandResults(ctx context.Context, run *suilv1.Run) error {
	var all []*suilv1.CommandResult
	var groups view.CommandResults
	err := a.client.CommandResults(ctx, run.GetId(), func(result *suilv1.CommandResult) {
		if a.settings.JSON {
			all = append(all, result)
		} else {
			groups.Add(result)
		}
	})
	if err == nil {
		a.show(plain.Map(plain.Entry("run", plain.Message(run)), plain.Entry("nodes", plain.Messages(all))), groups.Lines(run, a.width())...)
	}
	return err
}
