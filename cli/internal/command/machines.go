package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

// machineLister declares cmd's target flags, and returns a function that lists the machines matching
// both them and req.
func (a *app) machineLister(cmd *cobra.Command, req *suilv1.ListMachinesRequest) func(context.Context, []string) ([]*suilv1.Machine, error) {
	targets := a.addTargets(cmd)
	return func(ctx context.Context, args []string) ([]*suilv1.Machine, error) {
		req.Targets = targets.selector(args)
		return a.client.ListMachines(ctx, req)
	}
}

func addInterval(cmd *cobra.Command, req *suilv1.ListMachinesRequest) {
	addDuration(cmd.Flags(), &req.Interval, "interval", "expect a run this `often` of each machine that the site gives no schedule")
}

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [TARGET...]",
		Short: "Show the fleet on one screen",
		Long: `Show the fleet on one screen, from the ledger: it touches no node. Each machine is
converged, drifted, failed, pending or unknown; it may also be stale, paused,
behind the current revision, drained by a hook, or owed a reboot.

` + targetsHelp,
		Example: `suilctl status
suilctl status --role web --csv`,
	}
	req := &suilv1.ListMachinesRequest{}
	addInterval(cmd, req)
	fetch := a.machineLister(cmd, req)
	return listing[*suilv1.Machine]{
		table: view.MachineStates(),
		data:  statusData,
		lines: func(machines []*suilv1.Machine) []styled.Line { return a.width().Status(machines) },
		fetch: func(ctx context.Context, args []string) ([]*suilv1.Machine, error) {
			machines, err := fetch(ctx, args)
			return slices.DeleteFunc(machines, (*suilv1.Machine).GetRetired), err
		},
		none: "No machines.",
	}.attach(a, a.connect, cmd)
}

func statusData(machines []*suilv1.Machine) *suilv1.Value {
	var counts []*suilv1.Entry
	for _, group := range view.Groups(machines) {
		counts = append(counts, plain.Entry(group.Name, plain.Int(int64(len(group.Nodes)))))
	}
	return plain.Map(plain.Entry("counts", plain.Map(counts...)), plain.Entry("machines", plain.Messages(machines)))
}

func (a *app) staleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stale [TARGET...]",
		Short: "List the machines that have gone silent",
		Long:  "List the machines with no successful scheduled or real run in two intervals.\n\n" + targetsHelp,
		Example: `suilctl stale
suilctl stale --interval 1d`,
	}
	req := &suilv1.ListMachinesRequest{Stale: true}
	addInterval(cmd, req)
	return listOf(view.Stale(), "No machine is stale.", a.machineLister(cmd, req)).attach(a, a.connect, cmd)
}

func (a *app) coverageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "coverage [TARGET...]",
		Short: "List which machines ran in their last interval",
		Long:  "List which machines ran in their last interval, which missed it, and which are\noutside any schedule.\n\n" + targetsHelp,
		Example: `suilctl coverage
suilctl coverage --module ssh --csv`,
	}
	req := &suilv1.ListMachinesRequest{IncludeNotAssigned: true}
	addInterval(cmd, req)
	addText(cmd.Flags(), &req.Module, "module", "count only runs that covered this `module`, and mark the nodes that lack it")
	return listOf(view.Coverage(), "No machines.", a.machineLister(cmd, req)).attach(a, a.connect, cmd)
}

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query [TARGET...]",
		Short: "Find machines by fact, label, package or resource",
		Long: `Find machines by their last known facts, their labels or what they manage. With
--history, list the runs that changed a resource or failed on it. A resource is
kind[name], or a name or path alone. In it and in a fact's value, * is any text.

--package asks what was installed after each node's last run. Versions are
ordered as the node's package manager orders them. A warning names the machines
that cannot be ruled out, such as those whose packages are not known.

` + targetsHelp,
		Example: `suilctl query --fact os.distro=debian --fact os.release=12
suilctl query --package 'openssl<3.0.15'
suilctl query --resource /etc/hosts
suilctl query --resource /etc/hosts --history web1`,
	}
	req := &suilv1.ListMachinesRequest{Facts: map[string]string{}}
	cmd.Flags().Func("fact", "only nodes with this `path=value`; may be repeated", func(text string) error {
		path, value, ok := strings.Cut(text, "=")
		if _, twice := req.GetFacts()[path]; !ok || twice {
			return errors.New("write it as path=value, once for each path")
		}
		req.Facts[path] = value
		return nil
	})
	addText(cmd.Flags(), &req.Resource, "resource", "only machines that manage this `resource`")
	cmd.Flags().StringArrayVar(&req.Packages, "package", nil, "only nodes with this `package`, as in nginx or 'openssl>=3,<3.0.15'; may be repeated")
	unsure := cmd.Flags().Bool("unsure", false, "with --package, also list the machines that cannot be ruled out")
	history := cmd.Flags().Bool("history", false, "list what runs did to the resource, newest first")
	historyReq, limit := &suilv1.ListResourceHistoryRequest{}, addLimit(cmd.Flags(), defaultLimit)
	addSince(cmd.Flags(), &historyReq.Since, "runs")
	targets, csv := a.addTargets(cmd), addCSV(cmd.Flags())

	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		switch {
		case *history && (req.GetResource() == "" || len(req.GetFacts())+len(req.GetPackages()) > 0):
			return fault.Invalid.Errorf("--history needs --resource, and excludes --fact and --package")
		case *unsure && len(req.GetPackages()) == 0:
			return fault.Invalid.Errorf("--unsure goes with --package")
		case !*history && (cmd.Flags().Changed("since") || cmd.Flags().Changed("limit")):
			return fault.Invalid.Errorf("--since and --limit go with --history")
		}
		if err := a.connect(ctx); err != nil {
			return err
		}
		req.Targets = targets.selector(args)
		if len(req.GetPackages()) > 0 {
			return a.queryPackages(ctx, cmd, req, *unsure, *csv)
		}
		if !*history {
			return listOf(view.Matches(), "No machine matches.", func(ctx context.Context, _ []string) ([]*suilv1.Machine, error) {
				return a.client.ListMachines(ctx, req)
			}).print(ctx, a, cmd, *csv, args)
		}
		return listOf(view.ResourceHistory(), "No run has changed it.", func(ctx context.Context, _ []string) ([]*suilv1.RunChanges, error) {
			historyReq.Resource, historyReq.Targets = req.GetResource(), req.GetTargets()
			return a.client.ListResourceHistory(ctx, historyReq, int(*limit))
		}).print(ctx, a, cmd, *csv, args)
	})
	return cmd
}
