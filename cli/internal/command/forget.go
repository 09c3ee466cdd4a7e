package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) forgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget TARGET...",
		Short: "Stop expecting runs of retired machines",
		Long: `Take retired machines out of status, stale, coverage, query and the metrics, until
a later run is recorded there. Their history stays. Of a node that the site still
has, only the other tools are forgotten.

A target is a machine's name or a glob.`,
		Example: `suilctl forget db7 'old-web*'`,
		Args:    cobra.MinimumNArgs(1),
	}
	const none = "Nothing to forget: they are forgotten already, or still in the site."
	return listOf(view.Forgotten(), none, func(ctx context.Context, args []string) ([]*suilv1.ForgottenMachine, error) {
		response, err := a.client.Ledger.ForgetMachines(ctx, &suilv1.ForgetMachinesRequest{Targets: &suilv1.Selector{Nodes: args}})
		return response.GetMachines(), err
	}).attach(a, a.connect, cmd)
}
