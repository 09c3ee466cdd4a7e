package command

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/input"
)

// sinceFlag is the start of the time that a command looks at: nil for all time.
type sinceFlag struct{ at *timestamppb.Timestamp }

func addSince(flags *pflag.FlagSet) *sinceFlag {
	f := &sinceFlag{}
	flags.Func("since", "only runs since this `time`: 24h, 7d, 2027-01-31 (UTC) or RFC 3339", func(text string) error {
		for _, layout := range []string{time.DateOnly, time.RFC3339} {
			if at, err := time.Parse(layout, text); err == nil {
				f.at = timestamppb.New(at)
				return nil
			}
		}
		span, err := input.Duration(text)
		if err != nil {
			return errors.New("write it as 24h, 7d, 2027-01-31 or 2027-01-31T09:00:00Z")
		}
		f.at = timestamppb.New(time.Now().Add(-span))
		return nil
	})
	return f
}

func (a *app) driftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift [TARGET...]",
		Short: "List the runs that found a machine changed behind their back",
		Long: `List, newest first, the runs that found a machine changed though its desired state
was not. Drift is "corrected" by a scheduled run, "corrected on demand" by any
other, or "found" and left by an audit.

` + targetsHelp,
		Example: `suilctl drift
suilctl drift --role web --since 7d --csv`,
	}
	targets, since := a.addTargets(cmd), addSince(cmd.Flags())
	limit := addLimit(cmd.Flags(), driftLimit)
	return listOf(view.Drift(), "No drift.", func(ctx context.Context, args []string) ([]*suilv1.Drift, error) {
		if err := a.connect(ctx); err != nil {
			return nil, err
		}
		drift, err := a.client.ListDrift(ctx, &suilv1.ListDriftRequest{Targets: targets.selector(args), Since: since.at}, int(*limit))
		if len(drift) == driftLimit && !cmd.Flags().Changed("limit") {
			a.console.Notify(view.Note("there may be more: --limit 0 lists all")...)
		}
		return drift, err
	}).attach(a, cmd)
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
	addID(cmd.Flags(), &job, "job", "only the rows with this external_ref, such as a run's whole `id`")
	limit := addLimit(cmd.Flags(), defaultLimit)
	return listOf(view.Rows(), "No rows.", func(ctx context.Context, args []string) ([]*suilv1.ConvergenceRun, error) {
		if err := a.connect(ctx); err != nil {
			return nil, err
		}
		return a.client.ListRows(ctx, strings.Join(args, ""), job, int(*limit))
	}).attach(a, cmd)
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
	addID(cmd.Flags(), &req.Period, "period", "the `month`, in UTC, in place of the present one")
	csv := addCSV(cmd.Flags())
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.connect(ctx); err != nil {
			return err
		}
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
