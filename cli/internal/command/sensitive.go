package command

import (
	"context"

	"github.com/spf13/cobra"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
)

func (a *app) addShowSensitive(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.showSensitive, "show-sensitive", false, "show withheld diffs, output and errors, secrets included; for admins only")
}

// canShowSensitive refuses --show-sensitive before a run starts that the server would not let the user watch.
func (a *app) canShowSensitive(ctx context.Context) error {
	if !a.showSensitive || a.client.Server == "" {
		return nil
	}
	caller, err := a.client.Tokens.GetCaller(ctx, &suilv1.GetCallerRequest{})
	if role := caller.GetToken().GetRole(); err == nil && role != suilv1.AccessRole_ACCESS_ROLE_ADMIN {
		return fault.Denied.Errorf("--show-sensitive needs the role admin, and the token %q has the role %s", caller.GetToken().GetName(), enumword.Of(role))
	}
	return err
}
