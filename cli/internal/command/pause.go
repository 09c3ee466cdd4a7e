package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

func (a *app) pauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause [TARGET...] --for TIME --reason TEXT",
		Short: "Make every apply skip some nodes for a time",
		Long: `Pause nodes for a time. Every apply skips them, including scheduled ones,
unless the apply has --override-pause. Plans and audits go on. Pauses stack:
a node is paused until the last of them ends.

` + pauseTargetsHelp,
		Example: `suilctl pause db1 --for 2h --reason 'restoring a backup'
suilctl pause --list`,
	}
	targets, request := a.addTargets(cmd), &suilv1.PauseNodesRequest{}
	addDuration(cmd.Flags(), &request.Duration, "for", "the `time` that the pause lasts, such as 1h or 3d")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "a `text` for whoever finds the nodes paused")
	all := addAll(cmd, "pause every node")
	list := cmd.Flags().Bool("list", false, "list the current pauses instead of adding one")
	for _, flag := range []string{"for", "reason", "role", "group", "label", "all"} {
		cmd.MarkFlagsMutuallyExclusive("list", flag)
	}
	return listOf(view.Pauses(), "No node is paused.", func(ctx context.Context, args []string) ([]*suilv1.Pause, error) {
		switch {
		case *list && len(args) > 0:
			return nil, fault.Invalid.Errorf("--list takes no targets")
		case !*list && (request.GetDuration() == nil || request.GetReason() == ""):
			return nil, fault.Invalid.Errorf("a pause needs --for and --reason").Hint("--list shows the current pauses")
		case !*list:
			if err := checkAll(targets.selector(args), *all); err != nil {
				return nil, err
			}
		}
		if err := a.connect(ctx); err != nil {
			return nil, err
		}
		if *list {
			return a.client.ListPauses(ctx)
		}
		request.Targets = targets.selector(args)
		response, err := a.client.Schedule.PauseNodes(ctx, request)
		return response.GetPauses(), err
	}).attach(a, nil, cmd)
}

func (a *app) unpauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unpause [TARGET...]",
		Short:   "End pauses early",
		Long:    "End all the pauses of some nodes early, and list those that were ended.\n\n" + pauseTargetsHelp,
		Example: `suilctl unpause db1`,
	}
	targets, all := a.addTargets(cmd), addAll(cmd, "end the pauses of every node, whoever made them")
	return listOf(view.Pauses(), "None of them was paused.", func(ctx context.Context, args []string) ([]*suilv1.Pause, error) {
		if err := checkAll(targets.selector(args), *all); err != nil {
			return nil, err
		}
		response, err := a.client.Schedule.UnpauseNodes(ctx, &suilv1.UnpauseNodesRequest{Targets: targets.selector(args)})
		return response.GetPauses(), err
	}).attach(a, a.connect, cmd)
}

const pauseTargetsHelp = "A TARGET is a node's name or a glob. --role, --group and --label narrow the targets.\nWith none of these, --all must be given."
