package command

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

func (a *app) complianceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compliance [TARGET...]",
		Short: "Show which nodes pass which controls",
		Long: `List every node, with each resource of a module or with a tag, as passing, failing,
not assigned or not seen lately. It reads what plans, applies and scheduled runs
have stored, and touches no node. The exit status is 1 unless all pass.

` + targetsHelp,
		Example: `suilctl compliance --module hardening
suilctl compliance --role web --tag cis-5.2.10 --max-age 1d --csv`,
	}
	req := &suilv1.ListComplianceRequest{}
	addText(cmd.Flags(), &req.Module, "module", "list the resources of this `module`")
	addText(cmd.Flags(), &req.Tag, "tag", "list the resources that have this `tag`")
	addDuration(cmd.Flags(), &req.MaxAge, "max-age", "count what was seen within this `time`, instead of two intervals of the schedule, or 7d without one")
	targets, csv := a.addTargets(cmd), addCSV(cmd.Flags())

	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if (req.GetModule() == "") == (req.GetTag() == "") {
			return fault.Invalid.Errorf("give either --module or --tag")
		}
		if err := a.connect(ctx); err != nil {
			return err
		}
		req.Targets = targets.selector(args)
		var nodes []*suilv1.NodeCompliance
		err := listing[view.Finding]{
			table: view.Findings(),
			data:  func([]view.Finding) *suilv1.Value { return complianceData(nodes) },
			lines: func(findings []view.Finding) []styled.Line { return view.Compliance(nodes, findings) },
			fetch: func(ctx context.Context, _ []string) (_ []view.Finding, err error) {
				nodes, err = a.client.ListCompliance(ctx, req)
				return view.FindingsOf(nodes), err
			},
		}.print(ctx, a, cmd, *csv, args)
		if err == nil && slices.ContainsFunc(nodes, func(n *suilv1.NodeCompliance) bool {
			return n.GetState() != suilv1.ComplianceState_COMPLIANCE_STATE_PASSING
		}) {
			return exitError{exitFailure}
		}
		return err
	})
	return cmd
}

func complianceData(nodes []*suilv1.NodeCompliance) *suilv1.Value {
	var counts []*suilv1.Entry
	for state, count := range view.ComplianceCounts(nodes) {
		counts = append(counts, plain.Entry(plain.Word(state), plain.Int(int64(count))))
	}
	return plain.Map(plain.Entry("counts", plain.Map(counts...)), plain.Entry("nodes", plain.Messages(nodes)))
}
