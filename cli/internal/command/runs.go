package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

const latest = "latest"

func (a *app) runsCommand() *cobra.Command {
	cmd := group("runs", "List and show past runs, and follow, stop or resume one",
		a.runsListCommand(), a.runsShowCommand(), a.runsWatchCommand(), a.runsCancelCommand(),
		a.runsResumeCommand(), a.runsDiffCommand(), a.runsExportCommand())
	cmd.Long = cmd.Short + `.

A run is named by its id, by a unique prefix or suffix of its id, or as "latest".`
	return cmd
}

func (a *app) runsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List runs, newest first",
		Example: `suilctl runs list
suilctl runs list --node web1 --mode apply --limit 5`,
		Args: cobra.NoArgs,
	}
	node := new(string)
	addText(cmd.Flags(), node, "node", "only runs that include this `node`")
	limit := addLimit(cmd.Flags(), defaultLimit)
	scheduled := cmd.Flags().Bool("scheduled", false, "list the schedule's runs too")
	var mode suilv1.RunMode
	cmd.Flags().Func("mode", "only runs of this `mode`: plan or apply", func(text string) error {
		if mode = enumword.Parse[suilv1.RunMode](text); mode == suilv1.RunMode_RUN_MODE_UNSPECIFIED {
			return errors.New("it must be plan or apply")
		}
		return nil
	})
	return listOf(view.Runs(), "No runs.", func(ctx context.Context, _ []string) ([]*suilv1.Run, error) {
		return a.client.ListRuns(ctx, &suilv1.ListRunsRequest{Node: *node, Mode: mode, Scheduled: *scheduled}, int(*limit))
	}).attach(a, a.connect, cmd)
}

func (a *app) runsShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [RUN [NODE]]",
		Short: "Show a run, or one node's report",
		Long: `Show a run, by default the latest. With a node, show that node's whole report.
A ledger row's report_ref, RUN/NODE, names both at once. For the run of a
command, --show-sensitive shows the output as exec did.`,
		Example: `suilctl runs show
suilctl runs show latest web1`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: a.completeEach(a.runNames, a.nodeNames),
		RunE: a.connected(a.connect, func(ctx context.Context, args []string) error {
			if err := a.canShowSensitive(ctx); err != nil {
				return err
			}
			runID, node, ok := strings.Cut(strings.Join(args, "/"), "/")
			if !ok {
				return a.showRun(ctx, runName(args))
			}
			response, err := a.client.History.GetReport(ctx, &suilv1.GetReportRequest{RunId: runID, Node: node, ShowSensitive: a.showSensitive})
			if err != nil {
				return err
			}
			a.show(plain.Message(response.GetReport()), view.Report(response.GetReport())...)
			return nil
		}),
	}
	a.addShowSensitive(cmd)
	return cmd
}

func runName(args []string) string {
	if len(args) == 0 {
		return latest
	}
	return args[0]
}

// findRun resolves a run's name. Callers then use the id, since "latest" may change between calls.
func (a *app) findRun(ctx context.Context, name string) (*suilv1.Run, error) {
	response, err := a.client.History.GetRun(ctx, &suilv1.GetRunRequest{RunId: name})
	return response.GetRun(), err
}

func (a *app) showRun(ctx context.Context, name string) error {
	run, err := a.findRun(ctx, name)
	if err != nil {
		return err
	}
	if run.GetCommand() != nil && a.showSensitive {
		return a.showCommandResults(ctx, run)
	}
	nodes, err := a.client.ListRunNodes(ctx, run.GetId())
	if err != nil {
		return err
	}
	var reports []*suilv1.Report
	for _, node := range nodes {
		if a.settings.JSON || node.GetState() != suilv1.RunNodeState_RUN_NODE_STATE_FINISHED {
			continue
		}
		response, err := a.client.History.GetReport(ctx, &suilv1.GetReportRequest{RunId: run.GetId(), Node: node.GetNode(), ShowSensitive: a.showSensitive})
		if err != nil && status.Code(err) != codes.NotFound {
			return err
		}
		reports = append(reports, response.GetReport())
	}
	a.show(runData(run, nodes), a.width().Run(run, nodes, reports)...)
	return nil
}

func runData(run *suilv1.Run, nodes []*suilv1.RunNode) *suilv1.Value {
	return plain.Map(plain.Entry("run", plain.Message(run)), plain.Entry("nodes", plain.Messages(nodes)))
}

func (a *app) runsWatchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch [RUN]",
		Short: "Follow a run from its first event",
		Long: `Follow a run, by default the latest, from its first event to its last, and exit
as the command that started it does. Ctrl-C stops watching and leaves the run going.`,
		Example: `suilctl runs watch
suilctl runs watch latest --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeEach(a.runNames),
	}
	detailed := addDetailedExitCodes(cmd.Flags())
	a.addShowSensitive(cmd)
	cmd.RunE = a.connected(a.connect, func(ctx context.Context, args []string) error {
		run, err := a.findRun(ctx, runName(args))
		if err != nil {
			return err
		}
		state, err := a.watch(ctx, run.GetId(), step{})
		if err != nil {
			return err
		}
		return a.exitFor(state, *detailed)
	})
	return cmd
}

func (a *app) runsCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel RUN",
		Short:             "Stop a run, letting the running operations finish",
		Example:           `suilctl runs cancel latest`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeEach(a.runNames),
		RunE: a.connected(a.connect, func(ctx context.Context, args []string) error {
			response, err := a.client.Runs.CancelRun(ctx, &suilv1.CancelRunRequest{RunId: args[0]})
			if err != nil {
				return err
			}
			run := response.GetRun()
			line := styled.Plain.Textf("Run %s has ended: %s.", phrase.ShortRun(run.GetId()), view.Words(run.GetState()))
			if run.GetState() == suilv1.RunState_RUN_STATE_RUNNING {
				line = styled.Plain.Textf("Run %s is being canceled: the running operations will finish.", phrase.ShortRun(run.GetId()))
			}
			a.show(plain.Message(run), line)
			return nil
		}),
	}
}

func (a *app) runsResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Apply again to the nodes that a run did not converge",
		Long: `Apply again, on the same revision, to the nodes that an apply did not converge:
by default the latest apply. It shows the plan and asks, as apply does.

Tasks, commands and fetches count as applies, and are done again from the start.
If the latest is a command or a fetch, you must name the run that you mean.
A task or a command can be resumed once: after that, resume the new run.`,
		Example: `suilctl runs resume
suilctl runs resume latest --yes --max-failures 1`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeEach(a.runNames),
	}
	rollout, options := addRollout(cmd.Flags()), addApplyOptions(cmd.Flags())
	a.addShowSensitive(cmd)
	dir := cmd.Flags().String("to", "", "for a fetch: the `folder` to copy into")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.canApprove(options); err != nil && *dir == "" {
			return err
		}
		if err := a.connect(ctx); err != nil {
			return err
		}
		first, err := a.findApply(ctx, runName(args))
		if err != nil {
			return err
		}
		start := func(ctx context.Context, s step) (*suilv1.Run, error) {
			response, err := a.client.Runs.ResumeRun(ctx, &suilv1.ResumeRunRequest{
				RunId: first.GetId(), Mode: s.mode, PlanId: s.planID, Rollout: rollout, IdempotencyKey: s.key, OverridePause: options.overridePause,
				OverridePolicy: options.overridePolicy, RequestApproval: true,
			})
			return response.GetRun(), err
		}
		switch {
		case (first.GetFetch() != nil) != (*dir != ""):
			return fault.Invalid.Errorf("resuming a fetch needs --to, and no other run takes it")
		case first.GetFetch() != nil:
			return a.fetch(ctx, *dir, options.key, start)
		case first.GetCommand() != nil:
			return a.resumeCommand(ctx, first, start, options)
		}
		return a.apply(ctx, start, options)
	})
	return cmd
}

// resumeCommand runs a command again where it did not succeed.
func (a *app) resumeCommand(ctx context.Context, first *suilv1.Run, start starter, o *applyOptions) error {
	if !o.yes {
		nodes, err := a.client.ListRunNodes(ctx, first.GetId())
		if err != nil {
			return err
		}
		nodes = slices.DeleteFunc(nodes, func(n *suilv1.RunNode) bool { return n.GetRow() != nil && n.GetRow().GetFailure() == nil })
		if len(nodes) == 0 {
			return fault.Precondition.Errorf("run %s has no node to resume", phrase.ShortRun(first.GetId()))
		}
		if err := a.confirmCommand(ctx, first.GetCommand(), each(nodes, (*suilv1.RunNode).GetNode)); err != nil {
			return err
		}
	}
	return a.exec(ctx, o.key, start)
}

// findApply reads "latest" as the latest apply of any sort. Plans made since do not count. It refuses a
// command or a fetch: a look at a failed node must not become the thing that is repeated.
func (a *app) findApply(ctx context.Context, name string) (*suilv1.Run, error) {
	if name != latest {
		return a.findRun(ctx, name)
	}
	switch runs, err := a.client.ListRuns(ctx, &suilv1.ListRunsRequest{Mode: suilv1.RunMode_RUN_MODE_APPLY}, 1); {
	case err != nil:
		return nil, err
	case len(runs) == 0:
		return nil, fault.NotFound.Errorf("there has been no apply to resume")
	case isAdHoc(runs[0]):
		id := phrase.ShortRun(runs[0].GetId())
		return nil, fault.Precondition.Errorf("the latest apply is the %s %s, which is resumed only by its id", strings.ToLower(phrase.Title(runs[0])), id).
			Hint("name the run that you mean, as in `suilctl runs resume %s`; `suilctl runs list` lists them", id)
	default:
		return runs[0], nil
	}
}

func (a *app) runsDiffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff FIRST SECOND",
		Short: "Compare two runs",
		Long: `Compare the catalogues and results of two runs, such as a plan and its apply.
A change that one planned and the other made is no difference.`,
		Example:           `suilctl runs diff 3f9c2a71b0de latest`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeEach(a.runNames, a.runNames),
		RunE: a.connected(a.connect, func(ctx context.Context, args []string) error {
			diffs, err := client.Drain(a.client.History.DiffRuns(ctx, &suilv1.DiffRunsRequest{BaseRunId: args[0], RunId: args[1]}))
			if err != nil {
				return err
			}
			a.show(plain.Messages(diffs), a.width().RunDiff(diffs)...)
			return nil
		}),
	}
}
