package command

import (
	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/view"
	"suil.dev/suil/internal/fault"
)

// addMarkdown declares --markdown. It excludes --show-sensitive, since many people read a comment.
func addMarkdown(cmd *cobra.Command) *bool {
	markdown := cmd.Flags().Bool("markdown", false, "print Markdown that fits a comment on a pull request")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		for _, other := range []string{"json", "show-sensitive"} {
			if set, _ := cmd.Flags().GetBool(other); set && *markdown && cmd.Flags().Changed(other) {
				return fault.Invalid.Errorf("--markdown and --%s exclude each other", other)
			}
		}
		return nil
	}
	return markdown
}

// commentOnError makes a command with --markdown print a comment even if it fails before it has a result.
// A pipeline posts whatever it prints.
func (a *app) commentOnError(cmd *cobra.Command, markdown *bool, title string) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if err != nil && *markdown && !a.console.Printed() {
			f := a.failure(err)
			a.console.Data(view.ErrorMarkdown(title, f.problems, f.message, f.hint))
		}
		return err
	}
}
