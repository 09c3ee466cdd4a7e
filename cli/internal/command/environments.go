package command

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
)

func (a *app) environmentsCommand() *cobra.Command {
	return listOf(view.Environments(), "The server has no policy.", func(ctx context.Context, _ []string) ([]*suilv1.EnvironmentStatus, error) {
		return a.client.ListEnvironments(ctx)
	}).attach(a, a.connect, &cobra.Command{
		Use:   "environments",
		Short: "Show what each environment runs",
		Long: `Show the environments of the server's policy. Each has the revision that was
last applied there, how many of its nodes are behind that, the revision that a
rollback would apply, and what a change needs.`,
		Example: `suilctl environments`,
		Args:    cobra.NoArgs,
	})
}

func (a *app) promoteCommand() *cobra.Command {
	return a.moveCommand(promotion, &cobra.Command{
		Use:   "promote ENV",
		Short: `Apply to an environment what its "from" runs`,
		Long: `Plan and apply, on an environment's nodes, the revision that its "from" runs.
That must have converged on every node there. It shows the plan and asks, as
apply does. If the plan needs approval, it is left waiting.`,
		Example: `suilctl promote production
suilctl promote production --waves 1,25% --yes`,
	})
}

func (a *app) rollbackCommand() *cobra.Command {
	return a.moveCommand(rollback, &cobra.Command{
		Use:   "rollback ENV",
		Short: "Apply to an environment the revision it had before",
		Long: `Plan and apply, on an environment's nodes, the revision that they had before the
last one, even if that reached only some. Approvals and freezes hold for it as
for any apply. What the later revision added stays, unless you pass --prune.`,
		Example: `suilctl rollback production
suilctl rollback production --yes --override-policy 'checkout is down'`,
	})
}

// environments are those of a server's policy.
type environments []*suilv1.EnvironmentStatus

func (all environments) names() []string {
	return each(all, func(e *suilv1.EnvironmentStatus) string { return e.GetEnvironment().GetName() })
}

func (all environments) find(name string) (*suilv1.EnvironmentStatus, error) {
	if i := slices.Index(all.names(), name); i >= 0 {
		return all[i], nil
	}
	err := fault.NotFound.Errorf("there is no environment %q", name)
	if len(all) == 0 {
		return nil, err.Hint("environments come from the file in `suild --policy FILE`")
	}
	return nil, err.Hint("the policy has %s", strings.Join(all.names(), ", "))
}

// A move chooses the revision for an environment, and says where that comes from.
type move func(all environments, target *suilv1.EnvironmentStatus) (revision, origin string, _ error)

func promotion(all environments, target *suilv1.EnvironmentStatus) (revision, origin string, _ error) {
	const named = 3
	from := target.GetEnvironment().GetFrom()
	if from == "" {
		return "", "", fault.Precondition.Errorf(`%s has no "from" to promote from`, target.GetEnvironment().GetName()).
			Hint("`suilctl apply --environment %s` applies the current revision there", target.GetEnvironment().GetName())
	}
	source, err := all.find(from)
	switch behind := source.GetBehind(); {
	case err != nil:
		return "", "", err
	case source.GetRevision() == "":
		return "", "", fault.Precondition.Errorf("nothing has been applied to %s", from).Hint("run `suilctl apply --environment %s` first", from)
	case len(behind) > 0:
		short := phrase.ShortHash(source.GetRevision())
		return "", "", fault.Precondition.Errorf("revision %s has not converged on all of %s: not on %s", short, from, phrase.Some(behind[:min(len(behind), named)], len(behind))).
			Hint("`suilctl apply --environment %s --revision %s` finishes it", from, short)
	}
	return source.GetRevision(), "which " + from + " runs", nil
}

func rollback(_ environments, target *suilv1.EnvironmentStatus) (revision, origin string, _ error) {
	if target.GetRollbackRevision() == "" {
		return "", "", fault.Precondition.Errorf("%s has had no earlier revision", target.GetEnvironment().GetName()).
			Hint("`suilctl apply --environment ENV --revision REVISION` applies any that is stored")
	}
	return target.GetRollbackRevision(), "which it had before", nil
}

// moveCommand makes cmd apply, to the environment in its argument, the revision that choose picks.
func (a *app) moveCommand(choose move, cmd *cobra.Command) *cobra.Command {
	rollout, options := addRollout(cmd.Flags()), addApplyOptions(cmd.Flags())
	a.addShowSensitive(cmd)
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), a.completeEach(a.environmentNames)
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := a.canApprove(options); err != nil {
			return err
		}
		if err := a.connect(ctx); err != nil {
			return err
		}
		all, err := a.client.ListEnvironments(ctx)
		if err != nil {
			return err
		}
		target, err := environments(all).find(args[0])
		if err != nil {
			return err
		}
		revision, origin, err := choose(all, target)
		if err != nil {
			return err
		}
		if !a.settings.JSON {
			a.console.Print(styled.Plain.Textf("Taking %s to revision %s, %s.", args[0], phrase.ShortHash(revision), origin))
		}
		return a.apply(ctx, a.starter(options.fill(&suilv1.StartRunRequest{Environment: args[0], Revision: revision, Rollout: rollout})), options)
	})
	return cmd
}

func (a *app) environmentNames(ctx context.Context, _ []string) ([]string, error) {
	all, err := a.client.ListEnvironments(ctx)
	return environments(all).names(), err
}
