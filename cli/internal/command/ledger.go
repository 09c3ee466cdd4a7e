package command

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) driftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift [TARGET...]",
		Short: "List the runs that found drift on a machine",
		Long: `List, newest first, the runs that found a machine changed though its desired state
was not. Drift is "corrected" by a scheduled run, "corrected on demand" by any
other, or "found" and left by an audit.

` + targetsHelp,
		Example: `suilctl drift
suilctl drift --role web --since 7d --csv`,
	}
	targets, request, limit := a.addTargets(cmd), &suilv1.ListDriftRequest{}, addLimit(cmd.Flags(), driftLimit)
	addSince(cmd.Flags(), &request.Since, "runs")
	return listOf(view.Drift(), "No drift.", func(ctx context.Context, args []string) ([]*suilv1.Drift, error) {
		request.Targets = targets.selector(args)
		drift, err := a.client.ListDrift(ctx, request, int(*limit))
		a.noteDefaultLimit(cmd, len(drift), *limit)
		return drift, err
	}).attach(a, a.connect, cmd)
}

const driftLimit = 100

func (a *app) rowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rows [NODE]",
		Short: "List the ledger's rows: one for each run of any tool on each machine",
		Example: `suilctl rows
suilctl rows web1 --limit 0 --csv`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeEach(a.nodeNames),
	}
	var job string
	addText(cmd.Flags(), &job, "job", "only the rows with this external_ref, such as a run's whole `id`")
	limit := addLimit(cmd.Flags(), defaultLimit)
	return listOf(view.Rows(), "No rows.", func(ctx context.Context, args []string) ([]*suilv1.ConvergenceRun, error) {
		return a.client.ListRows(ctx, strings.Join(args, ""), job, int(*limit))
	}).attach(a, a.connect, cmd)
}

func (a *app) usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Count the machines that had a run in a month, by tool",
		Example: `suilctl usage
suilctl usage --period 2027-01 --csv`,
		Args: cobra.NoArgs,
	}
	req := &suilv1.GetUsageRequest{}
	addText(cmd.Flags(), &req.Period, "period", "the `month`, in UTC, instead of the current one")
	csv := addCSV(cmd.Flags())
	cmd.RunE = a.connected(a.connect, func(ctx context.Context, args []string) error {
		usage, err := a.client.Ledger.GetUsage(ctx, req)
		if err != nil {
			return err
		}
		return listing[*suilv1.ToolUsage]{
			table: view.Usage(usage.GetPeriodStart()),
			data:  func([]*suilv1.ToolUsage) *suilv1.Value { return plain.Message(usage) },
			fetch: func(context.Context, []string) ([]*suilv1.ToolUsage, error) {
				return append(usage.GetTools(), &suilv1.ToolUsage{Machines: usage.GetMachines()}), nil
			},
		}.print(ctx, a, cmd, *csv, args)
	})
	return cmd
}
