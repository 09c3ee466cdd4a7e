package command

import (
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/internal/version"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print suilctl's version",
		Example: `suilctl version`,
		Args:    cobra.NoArgs,
		RunE: a.action(func(context.Context, []string) error {
			a.show(
				plain.Map(
					plain.Entry("version", plain.String(version.Number())),
					plain.Entry("go", plain.String(runtime.Version())),
					plain.Entry("platform", plain.String(version.Platform))),
				styled.Plain.Text(version.Line("suilctl")))
			return nil
		}),
	}
}
