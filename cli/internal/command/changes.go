package command

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

func (a *app) changesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "changes [TARGET...]",
		Short: "Show what changed on which nodes, and by whom",
		Long: `Show the runs that changed something or failed to, newest first, each with who
started it. Nodes that had the same changes are shown together. Without --since
it goes back one day. "suilctl runs show RUN" has the diffs.

` + targetsHelp,
		Example: `suilctl changes --since 1d
suilctl changes --role web --since 7d --csv`,
	}
	request := &suilv1.ListResourceHistoryRequest{Resource: "*", Since: timestamppb.New(time.Now().Add(-24 * time.Hour))}
	addSince(cmd.Flags(), &request.Since, "changes")
	targets := a.addTargets(cmd)
	var commands map[string]*suilv1.Run
	changes := listOf(view.ResourceHistory(), "Nothing changed.", func(ctx context.Context, args []string) ([]*suilv1.RunChanges, error) {
		request.Targets = targets.selector(args)
		entries, err := a.client.ListResourceHistory(ctx, request, 0)
		if err == nil {
			commands, err = a.commandRuns(ctx, entries)
		}
		return entries, err
	})
	changes.lines = func(entries []*suilv1.RunChanges) []styled.Line { return a.width().Changes(entries, commands) }
	return changes.attach(a, a.connect, cmd)
}

// commandRuns returns by id the runs of the entries that come from exec. One that has been deleted is nil.
func (a *app) commandRuns(ctx context.Context, entries []*suilv1.RunChanges) (_ map[string]*suilv1.Run, err error) {
	runs := map[string]*suilv1.Run{}
	for _, entry := range entries {
		id := entry.GetRun().GetExternalRef()
		if _, asked := runs[id]; asked || entry.GetRun().GetAction() != "exec" {
			continue
		}
		if runs[id], err = a.findRun(ctx, id); err != nil && status.Code(err) != codes.NotFound {
			return nil, err
		}
	}
	return runs, nil
}
