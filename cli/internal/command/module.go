package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server"
)

func (a *app) moduleCommand() *cobra.Command {
	return group("module", "Write, test and install modules", a.moduleNewCommand(), a.moduleTestCommand(), a.moduleInstallCommand())
}

func (a *app) moduleNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "new NAME",
		Short:   "Make a module that works, with a test",
		Example: `suilctl module new redis`,
		Args:    cobra.ExactArgs(1),
		RunE: a.action(func(_ context.Context, args []string) error {
			site, err := a.settings.SiteFolder()
			if err != nil {
				return err
			}
			created, err := server.NewModule(site, args[0])
			if err != nil {
				return err
			}
			a.showCreated(".", created, view.NextStep("Next", "suilctl module test "+args[0]))
			return nil
		}),
	}
}

func (a *app) moduleTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test [MODULE...]",
		Short: "Run the cases in modules' tests folders",
		Long:  "Run the cases in modules' tests folders: by default, those of all the site's own modules. It needs no node.",
		Example: `suilctl module test
suilctl module test redis`,
		ValidArgsFunction: a.complete(a.moduleNames),
		RunE: a.action(func(ctx context.Context, args []string) error {
			site, err := a.settings.SiteFolder()
			if err != nil {
				return err
			}
			results, err := server.TestModules(ctx, site, args)
			if err != nil {
				return err
			}
			return a.showTests(results)
		}),
	}
}

func (a *app) showTests(results []server.ModuleTestResult) error {
	var lines []styled.Line
	failed := 0
	for _, r := range results {
		if len(r.Failures) == 0 {
			lines = append(lines, styled.Join(styled.Green.Text("ok   "), styled.Plain.Textf("%s: %s", r.Module, r.Name)))
		} else {
			failed++
			lines = append(lines, styled.Join(styled.Red.Text("FAIL "), styled.Plain.Textf("%s: %s", r.Module, r.Name), styled.Faint.Textf(" (%s)", r.File)))
		}
		lines = append(lines, styled.Indent(len("FAIL "), view.Printed(r.Printed)...)...)
		for _, failure := range r.Failures {
			lines = append(lines, styled.Indent(len("FAIL "), styled.Plain.Block(failure)...)...)
		}
	}
	if failed == 0 {
		lines = append(lines, styled.Bold.Textf("%s passed.", phrase.Count(len(results), "case")))
	}
	a.show(plain.List(results, func(r server.ModuleTestResult) *suilv1.Value {
		return plain.Map(
			plain.Entry("module", plain.String(r.Module)),
			plain.Entry("file", plain.String(r.File)),
			plain.Entry("name", plain.String(r.Name)),
			plain.Entry("passed", plain.Bool(len(r.Failures) == 0)),
			plain.Entry("failures", plain.List(r.Failures, plain.String)),
			plain.Entry("printed", plain.Messages(r.Printed)))
	}), lines...)
	if failed > 0 {
		return fault.Precondition.Errorf("%d of %s failed", failed, phrase.Count(len(results), "case"))
	}
	return nil
}

func (a *app) moduleInstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install [--update [MODULE...]]",
		Short: "Fetch the modules that modules.yaml names from Git",
		Long:  "Fetch the modules that modules.yaml names, at the commits that modules.lock pins.",
		Example: `suilctl module install
suilctl module install --update
suilctl module install --update redis`,
		ValidArgsFunction: a.complete(a.moduleNames),
	}
	update := cmd.Flags().Bool("update", false, "move the pins of the named modules, or of all, to where their refs point now")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		site, err := a.settings.SiteFolder()
		if err != nil {
			return err
		}
		modules, err := server.InstallModules(ctx, site, *update, args...)
		if err != nil {
			return err
		}
		var rows [][]styled.Line
		for _, m := range modules {
			verb := styled.Faint.Text("unchanged")
			if m.Changed {
				verb = styled.Green.Text("installed")
			}
			rows = append(rows, []styled.Line{verb, styled.Plain.Text(m.Name), styled.Plain.Text(phrase.ShortHash(m.Commit)), styled.Faint.Text(m.URL)})
		}
		a.show(plain.List(modules, func(m server.InstalledModule) *suilv1.Value {
			return plain.Map(
				plain.Entry("name", plain.String(m.Name)),
				plain.Entry("url", plain.String(m.URL)),
				plain.Entry("commit", plain.String(m.Commit)),
				plain.Entry("changed", plain.Bool(m.Changed)))
		}), view.Align(rows)...)
		return nil
	})
	return cmd
}
