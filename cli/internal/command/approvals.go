package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/phrase"
)

func (a *app) approvalsCommand() *cobra.Command {
	return listOf(view.Approvals(), "No plan is waiting.", func(ctx context.Context, _ []string) ([]*suilv1.Run, error) {
		return a.client.ListApprovals(ctx)
	}).attach(a, a.connect, &cobra.Command{
		Use:   "approvals",
		Short: "List the plans that wait for approval",
		Long: `List the plans that wait for approval, and the approved ones that wait to be
applied, newest first. "suilctl runs watch PLAN" shows what one would change.

A plan that nobody has approved leaves the list when its author asks again for
the same nodes, or when later applies have been to all of them.`,
		Example: `suilctl approvals`,
		Args:    cobra.NoArgs,
	})
}

func (a *app) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve RUN",
		Short: "Approve a plan that somebody else made",
		Long: `Approve a plan that somebody else made. Once it has the approvals that the
server's policy asks for, "suilctl apply --plan RUN" carries it out, once.
Read it first, with "suilctl runs watch RUN".`,
		Example: `suilctl approve 3f9c2a71b0de --comment 'CHG-1042'`,
	}
	return a.judgeCommand(cmd, func(ctx context.Context, run, comment string) error {
		response, err := a.client.Policy.ApprovePlan(ctx, &suilv1.ApprovePlanRequest{RunId: run, Comment: comment})
		if err == nil {
			a.show(plain.Message(response.GetPlan()), view.Approved(response.GetPlan())...)
		}
		return err
	})
}

func (a *app) rejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject RUN",
		Short: "Keep a plan from being applied",
		Long: `Keep a plan that needs approval from being applied, whoever has approved it.
This is final. You can also reject your own plan, to withdraw it. If its apply has
begun, that starts no further node, and resuming it needs a new approval.`,
		Example: `suilctl reject 3f9c2a71b0de --comment 'it restarts the database'`,
	}
	return a.judgeCommand(cmd, func(ctx context.Context, run, comment string) error {
		response, err := a.client.Policy.RejectPlan(ctx, &suilv1.RejectPlanRequest{RunId: run, Comment: comment})
		if plan := response.GetPlan(); err == nil {
			a.show(plain.Message(plan), styled.Plain.Textf("Rejected plan %s.", phrase.ShortRun(plan.GetId())))
		}
		return err
	})
}

// judgeCommand gives cmd the argument and the flag that approve and reject share.
func (a *app) judgeCommand(cmd *cobra.Command, judge func(ctx context.Context, run, comment string) error) *cobra.Command {
	comment := cmd.Flags().String("comment", "", "a `text` for the audit trail and the plan's author")
	cmd.Args = cobra.ExactArgs(1)
	cmd.ValidArgsFunction = a.completeEach(func(ctx context.Context, _ []string) ([]string, error) {
		plans, err := a.client.ListApprovals(ctx)
		return each(plans, func(plan *suilv1.Run) string { return phrase.ShortRun(plan.GetId()) }), err
	})
	cmd.RunE = a.connected(a.connect, func(ctx context.Context, args []string) error { return judge(ctx, args[0], *comment) })
	return cmd
}
