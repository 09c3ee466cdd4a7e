package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

func (a *app) disownCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "disown NODE RESOURCE...",
		Short: "Forget resources that have left the data, and leave them on the node",
		Long: `Forget resources without removing them. They stay on the node, no plan lists
them, and no apply takes them away. Write each as a plan shows it.

A resource that is still in the data is managed as before, but no longer counts
as something that Suil created.

A hook that status shows as owed can be named too. It is then never run, so use
this when the node, or the one that the hook runs on, is gone for good.`,
		Example:           `suilctl disown web1 'file[/etc/motd]' 'package[htop]'`,
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: a.completeEach(a.nodeNames),
	}
	return listOf(view.Disowned(), "", func(ctx context.Context, args []string) ([]*suilv1.ResourceId, error) {
		request := &suilv1.DisownResourcesRequest{Node: args[0]}
		for _, arg := range args[1:] {
			id, ok := phrase.ParseResource(arg)
			if !ok {
				return nil, fault.Invalid.Errorf("%q is not a resource", arg).Hint("write it as 'file[/etc/motd]', in quotes")
			}
			request.Resources = append(request.Resources, id)
		}
		response, err := a.client.Machines.DisownResources(ctx, request)
		return response.GetResources(), err
	}).attach(a, a.connect, cmd)
}
