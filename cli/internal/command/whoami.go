package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) whoamiCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "whoami",
		Short:   "Show the server in use, and your role and scope there",
		Example: `suilctl whoami`,
		Args:    cobra.NoArgs,
		RunE: a.connected(a.connect, func(ctx context.Context, _ []string) error {
			caller, err := a.client.Tokens.GetCaller(ctx, &suilv1.GetCallerRequest{})
			if err != nil {
				return err
			}
			a.show(
				plain.Map(
					plain.Entry("server", plain.String(a.client.Server)),
					plain.Entry("token", plain.Message(caller.GetToken())),
					plain.Entry("missing_environments", plain.List(caller.GetMissingEnvironments(), plain.String))),
				view.Caller(a.client.Server, caller)...)
			return nil
		}),
	}
}
