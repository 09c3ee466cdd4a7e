package command

import "github.com/spf13/cobra"

func (a *app) disownCommand() *cobra.Command {
	return &cobra.Command{Use: "disown", Short: "Forget resources that have left the data"}
}
