package command

import (
	"context"
	"errors"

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
unless the apply has --override-pause. Plans and audits go on.

` + targetsHelp,
		Example: `suilctl pause db1 --for 2h --reason 'restoring a backup'
suilctl pause --list`,
	}
	targets, request := a.addTargets(cmd), &suilv1.PauseNodesRequest{}
	addDuration(cmd.Flags(), &request.Duration, "for", "the `time` that the pause lasts, such as 1h or 3d")
	cmd.Flags().StringVar(&request.Reason, "reason", "", "a `text` for whoever finds the nodes paused")
	list := cmd.Flags().Bool("list", false, "list the current pauses instead of adding one")
	for _, flag := range []string{"for", "reason", "role", "label"} {
		cmd.MarkFlagsMutuallyExclusive("list", flag)
	}
	return listOf(view.Pauses(), "No node is paused.", func(ctx context.Context, args []string) ([]*suilv1.Pause, error) {
		switch {
		case *list && len(args) > 0:
			return nil, errors.New("--list takes no targets")
		case !*list && (request.GetDuration() == nil || request.GetReason() == ""):
			return nil, fault.Errorf("a pause needs --for and --reason").Hint("--list shows the current pauses")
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
		Long:    "End pauses early, and list those that were ended.\n\n" + targetsHelp,
		Example: `suilctl unpause db1`,
	}
	targets := a.addTargets(cmd)
	return listOf(view.Pauses(), "None of them was paused.", func(ctx context.Context, args []string) ([]*suilv1.Pause, error) {
		response, err := a.client.Schedule.UnpauseNodes(ctx, &suilv1.UnpauseNodesRequest{Targets: targets.selector(args)})
		return response.GetPauses(), err
	}).attach(a, a.connect, cmd)
}
