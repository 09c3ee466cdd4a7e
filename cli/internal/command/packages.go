package command

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) packagesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "packages NODE",
		Short: "List the packages that a node had after its last run",
		Example: `suilctl packages web1
suilctl packages web1 --csv`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeEach(a.nodeNames),
	}
	return listOf(view.Packages(), "No packages.", func(ctx context.Context, args []string) ([]*suilv1.InstalledPackage, error) {
		return a.client.ListPackages(ctx, args[0])
	}).attach(a, a.connect, cmd)
}

// queryPackages prints the machines that match a request for packages. Those that cannot be
// ruled out are listed too if unsure is set, and otherwise named in a warning.
func (a *app) queryPackages(ctx context.Context, cmd *cobra.Command, req *suilv1.ListMachinesRequest, unsure, csv bool) error {
	machines, err := a.client.ListMachines(ctx, req)
	if err != nil {
		return err
	}
	listed, none := machines, "No machine matches."
	if !unsure {
		listed = slices.DeleteFunc(slices.Clone(machines), func(m *suilv1.Machine) bool {
			return m.GetPackageMatch() != suilv1.PackageMatch_PACKAGE_MATCH_YES
		})
	}
	if len(listed) < len(machines) {
		none = "No machine is known to match."
	}
	err = listOf(view.PackageMatches(), none, func(context.Context, []string) ([]*suilv1.Machine, error) { return listed, nil }).print(ctx, a, cmd, csv, nil)
	if err == nil && !unsure {
		a.console.Notify(a.width().Unsure(machines)...)
	}
	return err
}
