package command

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	"suil.dev/suil/server"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Make a small working site",
		Long: `Make a small working site, by default in this folder. Its one node is this
machine, on which it manages only files inside the site. It overwrites nothing.`,
		Example:           `suilctl init mysite`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFiles,
		RunE: a.action(func(_ context.Context, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			} else if a.settings.SiteNamed() {
				dir = a.settings.Site
			}
			created, err := server.InitSite(dir)
			if err != nil {
				return err
			}
			a.showCreated(dir, created, view.NextStep("Next, in that folder", "suilctl plan"))
			return nil
		}),
	}
}

// showCreated lists new files. Their paths are relative to site.
func (a *app) showCreated(site string, files []string, next styled.Line) {
	a.show(plain.Map(plain.Entry("created", plain.List(files, plain.String))), append(createdLines(site, files), next)...)
}

func createdLines(site string, files []string) (lines []styled.Line) {
	for _, file := range files {
		lines = append(lines, styled.Join(styled.Green.Text("created "), styled.Plain.Text(filepath.Join(site, file))))
	}
	return lines
}
