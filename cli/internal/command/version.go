package command

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
)

// version is what the Go toolchain stamped: a tag, or a commit and its time.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print suilctl's version",
		Example: `suilctl version`,
		Args:    cobra.NoArgs,
		RunE: a.action(func(context.Context, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			a.show(
				plain.Map(
					plain.Entry("version", plain.String(version())),
					plain.Entry("go", plain.String(runtime.Version())),
					plain.Entry("platform", plain.String(platform))),
				styled.Plain.Textf("suilctl %s %s %s", version(), runtime.Version(), platform))
			return nil
		}),
	}
}
