package command

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
	"suil.dev/suil/server"
)

func (a *app) pushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Upload the site to a central server",
		Long: `Upload the site to a central server as a revision. If it compiles, it becomes
current. The site's .env and state folder are never uploaded.

A push from a Git checkout is refused if it would undo the current revision: if
it lacks that revision's commit, or edits that somebody else pushed without
committing them. A draft with errors is stored, but the push shows them and
fails.`,
		Example: `suilctl push
suilctl push --draft --json | jq -r .revision.id`,
		Args: cobra.NoArgs,
	}
	draft := cmd.Flags().Bool("draft", false, "store the revision without making it current")
	force := cmd.Flags().Bool("force", false, "push even if that undoes the current revision")
	cmd.RunE = a.action(func(ctx context.Context, _ []string) error {
		site, err := a.settings.SiteFolder()
		if err != nil {
			return err
		}
		if err := a.dial(ctx); err != nil {
			return err
		}
		packed, err := server.PackSite(ctx, site, a.settings.Classifier)
		if err != nil {
			return err
		}
		current, err := a.client.Revisions.GetRevision(ctx, &suilv1.GetRevisionRequest{})
		if err != nil && status.Code(err) != codes.FailedPrecondition { // No revision is current yet.
			return err
		}
		header := &suilv1.PushHeader{Commit: packed.Commit, Draft: *draft, Force: *force}
		server.DescribeCheckout(ctx, site, current.GetCheckout(), header)
		response, err := a.client.Push(ctx, header, packed.Files)
		if err != nil {
			return err
		}
		revision, state := response.GetRevision(), "is stored as a draft"
		if revision.GetCurrent() {
			state = "is current"
		}
		a.console.Notify(view.Problems(response.GetProblems())...)
		a.show(plain.Message(response), styled.Plain.Textf("Revision %s (%s) %s on %s.",
			phrase.ShortHash(revision.GetId()), phrase.Count(revision.GetFileCount(), "file"), state, a.client.Server))
		if errs, _ := view.CountProblems(response.GetProblems()); errs > 0 {
			return fault.Precondition.Errorf("the draft has %s", phrase.Count(errs, "error"))
		}
		return nil
	})
	return cmd
}

func (a *app) pushesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pushes",
		Short:   "List who pushed which commit, newest first",
		Example: `suilctl pushes`,
		Args:    cobra.NoArgs,
	}
	limit := addLimit(cmd.Flags(), defaultLimit)
	return listOf(view.Pushes(), "No pushes.", func(ctx context.Context, _ []string) ([]*suilv1.Push, error) {
		return a.client.ListPushes(ctx, int(*limit))
	}).attach(a, a.dial, cmd)
}

func (a *app) revisionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revisions",
		Short: "List stored revisions, newest first",
		Long:  `List stored revisions, newest first. "apply --revision" goes back to one.`,
		Example: `suilctl revisions
suilctl apply --revision 5d41402abc4b`,
		Args: cobra.NoArgs,
	}
	limit := addLimit(cmd.Flags(), defaultLimit)
	return listOf(view.Revisions(), "No revisions.", func(ctx context.Context, _ []string) ([]*suilv1.Revision, error) {
		return a.client.ListRevisions(ctx, int(*limit))
	}).attach(a, a.connect, cmd)
}
