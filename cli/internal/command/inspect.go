package command

import "github.com/spf13/cobra"

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{Use: "inspect", Short: "Print what is on nodes, as data"}
}
