package command

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/enumword"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage who may call a central server", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand(), a.tokenReinstateCommand())
}

func (a *app) tokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a token, and print only that",
		Long: `Make a token, and print only that. It cannot be shown again.

A viewer reads. A planner also plans, an operator also applies, a publisher also
pushes, and an admin may do everything. A reporter only imports other tools'
reports.

With --environment, the token plans, changes, pauses and approves only nodes of
those environments. It still reads all that a viewer does. It cannot push, or do
what needs an admin.`,
		Example: `suilctl token create alice --role operator
suilctl token create bob --role operator --environment staging
suilctl token create pipeline:deploy --role publisher --expires 30d`,
		Args: cobra.ExactArgs(1),
	}
	roles := []string{"viewer", "planner", "operator", "publisher", "admin", "reporter"}
	role := cmd.Flags().String("role", "", "the token's `role`: "+strings.Join(roles, ", "))
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(roles, cobra.ShellCompDirectiveNoFileComp))
	request := &suilv1.CreateTokenRequest{}
	addNames(cmd.Flags(), &request.Environments, "environment", "limit it to the nodes of these `environments`")
	addText(cmd.Flags(), &request.Person, "person", "the `name` of another token of its holder: one person gives one approval")
	cmd.Flags().Func("expires", "the `time` until it expires, such as 12h or 30d (default: never)", func(text string) error {
		lifetime, err := input.Duration(text)
		if err == nil && lifetime == 0 {
			return errors.New("it must be more than zero")
		}
		request.Lifetime = durationpb.New(lifetime)
		return err
	})
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		if !slices.Contains(roles, *role) {
			return fault.Invalid.Errorf("--role must be one of %s", strings.Join(roles, ", "))
		}
		if err := a.dial(ctx); err != nil {
			return err
		}
		request.Name, request.Role = args[0], enumword.Parse[suilv1.AccessRole](*role)
		response, err := a.client.Tokens.CreateToken(ctx, request)
		if err != nil {
			return err
		}
		if err := a.revokeIfWider(ctx, request, response.GetToken()); err != nil {
			return err
		}
		if len(request.GetEnvironments()) > 0 && (*role == "publisher" || *role == "admin") {
			a.console.Notify(view.Note("with --environment, this token can do no more than an operator")...)
		}
		a.show(plain.Message(response), styled.Plain.Text(response.GetSecret()))
		return nil
	})
	return cmd
}

// revokeIfWider revokes a token that lacks a limit which was asked for. A server from before scopes ignores those.
func (a *app) revokeIfWider(ctx context.Context, asked *suilv1.CreateTokenRequest, made *suilv1.Token) error {
	if (len(made.GetEnvironments()) > 0) == (len(asked.GetEnvironments()) > 0) && (made.GetPerson() != "" || asked.GetPerson() == "") {
		return nil
	}
	const tooOld = "the server is too old for --environment and --person"
	if _, err := a.client.Tokens.RevokeToken(ctx, &suilv1.RevokeTokenRequest{Name: made.GetName()}); err != nil {
		return fault.Precondition.Errorf("%s, and the token that it made could not be revoked: %w", tooOld, err).
			Hint("run `suilctl token revoke %s`, and upgrade suild", made.GetName())
	}
	return fault.Precondition.Errorf("%s, so the token that it made was revoked", tooOld).Hint("upgrade suild")
}

func (a *app) tokenListCommand() *cobra.Command {
	return listOf(view.Tokens(time.Now()), "No tokens.", func(ctx context.Context, _ []string) ([]*suilv1.Token, error) {
		return a.client.ListTokens(ctx)
	}).attach(a, a.dial, &cobra.Command{
		Use:     "list",
		Short:   "List the tokens, without their secrets",
		Example: `suilctl token list`,
		Args:    cobra.NoArgs,
	})
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:               "revoke NAME",
		Short:             "Revoke a token",
		Example:           `suilctl token revoke alice`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeEach(a.tokenNames),
		RunE: a.connected(a.dial, func(ctx context.Context, args []string) error {
			response, err := a.client.Tokens.RevokeToken(ctx, &suilv1.RevokeTokenRequest{Name: args[0], Force: force})
			if err != nil {
				return err
			}
			a.show(plain.Message(response.GetToken()), styled.Plain.Textf("Revoked %s.", response.GetToken().GetName()))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "revoke even the last admin token")
	return cmd
}

func (a *app) tokenReinstateCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "reinstate [NAME...]",
		Short: "Let suspended tokens work again",
		Long: `Let suspended tokens work again.

A store that was restored or copied suspends every token, since it cannot know
which were revoked after the backup. Use --all only if none was, as when the
store has merely moved.`,
		Example: `suilctl token reinstate alice pipeline:deploy
suilctl token reinstate --all`,
		ValidArgsFunction: a.completeEach(a.suspendedTokenNames),
	}
	cmd.Flags().BoolVar(&all, "all", false, "reinstate every suspended token")
	cmd.RunE = a.action(func(ctx context.Context, names []string) error {
		if all == (len(names) > 0) {
			return fault.Invalid.Errorf("give either the tokens' names or --all").Hint("`suilctl token list` shows which are suspended")
		}
		err := a.dial(ctx)
		if err == nil && all {
			names, err = a.suspendedTokenNames(ctx, nil)
		}
		if err != nil {
			return err
		}
		if len(names) == 0 {
			a.console.Notify(view.Note("no token is suspended")...)
		}
		var tokens []*suilv1.Token
		var lines []styled.Line
		for _, name := range names {
			response, err := a.client.Tokens.ReinstateToken(ctx, &suilv1.ReinstateTokenRequest{Name: name})
			if err != nil {
				a.console.Notify(lines...)
				return err
			}
			tokens, lines = append(tokens, response.GetToken()), append(lines, styled.Plain.Textf("Reinstated %s.", name))
		}
		a.show(plain.Messages(tokens), lines...)
		return nil
	})
	return cmd
}
