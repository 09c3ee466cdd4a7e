package command

import "github.com/spf13/cobra"

func (a *app) originalCommand() *cobra.Command {
	return &cobra.Command{Use: "original", Short: "Print a file as it was before Suil changed it"}
}
