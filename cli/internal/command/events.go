package command

import (
	"context"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events",
		Short: "List what may need attention, as webhooks receive it",
		Long: `List the events that webhooks receive, newest first. Their types are
convergence_run.failed, convergence_run.drift_corrected, node.stale,
node.not_enforced, node.recovered, rollout.halted, rollout.finished,
plan.waiting and policy.overridden.`,
		Example: `suilctl events
suilctl events --type node.stale --since 7d --csv`,
		Args: cobra.NoArgs,
	}
	request, limit := &suilv1.ListFleetEventsRequest{}, addLimit(cmd.Flags(), defaultLimit)
	addText(cmd.Flags(), &request.Type, "type", "only events of this `type`")
	addText(cmd.Flags(), &request.Node, "node", "only events about this `node`")
	addSince(cmd.Flags(), &request.Since, "events")
	return listOf(view.FleetEvents(), "No events.", func(ctx context.Context, _ []string) ([]*suilv1.FleetEvent, error) {
		return a.client.ListFleetEvents(ctx, request, int(*limit))
	}).attach(a, a.connect, cmd)
}
