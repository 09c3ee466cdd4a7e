package command

import "github.com/spf13/cobra"

func (a *app) complianceCommand() *cobra.Command {
	return &cobra.Command{Use: "compliance", Short: "Show which nodes pass which controls"}
}
