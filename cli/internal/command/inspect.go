package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [TARGET...]",
		Short: "Print what is on nodes, as data",
		Long: `Log in to nodes, and print what is there as data for the built-in modules. It changes nothing.

Without --resource it shows what a person added: ordinary users, packages installed by hand, enabled
units, edited configuration files and cron jobs. For one node, the output can stand as its node file.
For several, what they share comes first, as a role. Comments say what was left out.

` + targetsHelp,
		Example: `suilctl inspect web1
suilctl inspect --role web --resource 'user[*]' --resource 'file[/etc/nginx/**]'`,
	}
	targets := a.addTargets(cmd)
	resources := cmd.Flags().StringArray("resource", nil,
		"describe only this `kind[pattern]`, where kind is user, group, package, service, file, cron, mount or sysctl; may be repeated")
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.connectAt(ctx, ""); err != nil {
			return err
		}
		answers, err := client.Drain(a.client.Inspect.InspectNodes(ctx, &suilv1.InspectNodesRequest{Targets: targets.selector(args), Resources: *resources}))
		if err != nil {
			return err
		}
		var shared *suilv1.Inspection
		if len(answers) > 0 && answers[0].GetShared() != nil {
			shared, answers = answers[0].GetShared(), answers[1:]
		}
		if a.settings.JSON {
			a.show(inspectionData(shared, answers))
		} else {
			a.console.Data(view.Inspection(shared, answers))
		}
		for _, answer := range answers {
			if why := answer.GetSkipped(); why != "" {
				a.console.Notify(view.NoteWithHint(answer.GetNode()+" is skipped: "+why, "")...)
			}
		}
		return checkAnswers(a, answers, "could not inspect")
	})
	return cmd
}

func inspectionData(shared *suilv1.Inspection, answers []*suilv1.InspectNodesResponse) *suilv1.Value {
	nodes := plain.List(answers, func(answer *suilv1.InspectNodesResponse) *suilv1.Value {
		return plain.Map(
			plain.Entry("node", plain.String(answer.GetNode())),
			plain.Entry("found", plain.Message(answer.GetFound())),
			plain.Entry("failure", plain.Message(answer.GetFailure())),
			plain.Entry("skipped", plain.String(answer.GetSkipped())))
	})
	return plain.Map(plain.Entry("shared", plain.Message(shared)), plain.Entry("nodes", nodes))
}
