package command

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/plain"
	"suil.dev/suil/cli/internal/settings"
	"suil.dev/suil/cli/internal/styled"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
)

const maxTokenSize = 4096

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login [ADDRESS]",
		Short: "Save a token for a central server, and use that server from now on",
		Long: `Check a token against a central server, save it with the server's address and CA
as a context, and make that context current. --context names it; by default it is
named after the address.

The token comes from SUIL_TOKEN or, failing that, from standard input.`,
		Example: `suilctl login localhost:7845 --ca state/ca.pem --context prod < state/admin.token`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			address := cmp.Or(strings.Join(args, ""), a.settings.Server)
			if address == "" {
				return fault.Invalid.Errorf("no server to log in to\n  usage: suilctl login ADDRESS")
			}
			return a.login(ctx, address)
		}),
	}
}

func (a *app) login(ctx context.Context, address string) error {
	login, err := a.settings.NewLogin(address)
	if err != nil {
		return err
	}
	if login.Name = cmp.Or(a.settings.Context, login.Server); login.Name == settings.Local {
		return fault.Invalid.Errorf("the context %q is the embedded server", settings.Local).Hint("choose another name with --context")
	}
	if login.Token, err = a.readToken(ctx, login.Server); err != nil {
		return err
	}
	if a.client, err = client.Dial(login); err != nil {
		return err
	}
	caller, err := a.client.Tokens.GetCaller(ctx, &suilv1.GetCallerRequest{})
	if err != nil {
		return err
	}
	err = editLogins(func(logins *settings.Logins) error {
		logins.Add(*login)
		return nil
	})
	if err != nil {
		return err
	}
	token := caller.GetToken()
	a.show(
		plain.Map(
			plain.Entry("context", plain.String(login.Name)),
			plain.Entry("server", plain.String(login.Server)),
			plain.Entry("token", plain.Message(token))),
		styled.Plain.Textf("Logged in to %s as %s (%s). The current context is %s.", login.Server, token.GetActor(), view.Words(token.GetRole()), login.Name))
	return nil
}

func (a *app) readToken(ctx context.Context, address string) (string, error) {
	if a.settings.Token != "" {
		return a.settings.Token, nil
	}
	text, err := a.readSecret(ctx, "Token for "+address, maxTokenSize)
	token := strings.TrimSpace(string(text))
	if err == nil && token == "" {
		return "", fault.Invalid.Errorf("no token was given").Hint("pipe it in, or set SUIL_TOKEN")
	}
	return token, err
}

func editLogins(edit func(*settings.Logins) error) error {
	logins, err := settings.ReadLogins()
	if err != nil {
		return err
	}
	if err := edit(logins); err != nil {
		return err
	}
	return logins.Write()
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "logout [CONTEXT]",
		Short:             "Forget a saved login",
		Long:              "Forget a saved login, by default the one in use. Its token stays valid until it is revoked.",
		Example:           `suilctl logout prod`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeContexts,
		RunE: a.action(func(_ context.Context, args []string) error {
			return editLogins(func(logins *settings.Logins) error {
				name := cmp.Or(strings.Join(args, ""), a.settings.Context, logins.Current, settings.Local)
				if name == settings.Local {
					return fault.Precondition.Errorf("no login is in use").Hint("name one; \"suilctl context list\" lists them")
				}
				_, err := logins.Find(name)
				logins.Remove(name)
				return err
			})
		}),
	}
}

func (a *app) contextCommand() *cobra.Command {
	return group("context", "List saved logins, and switch between them", a.contextListCommand(), a.contextUseCommand())
}

func (a *app) contextListCommand() *cobra.Command {
	return listing[view.Context]{
		table: view.Contexts(),
		fetch: func(context.Context, []string) ([]view.Context, error) {
			logins, err := settings.ReadLogins()
			if err != nil {
				return nil, err
			}
			contexts := []view.Context{{Name: settings.Local, Current: logins.Current == ""}}
			for _, login := range logins.Saved {
				contexts = append(contexts, view.Context{Name: login.Name, Server: login.Server, Current: login.Name == logins.Current})
			}
			return contexts, nil
		},
		data: func(contexts []view.Context) *suilv1.Value {
			return plain.List(contexts, func(c view.Context) *suilv1.Value {
				return plain.Map(
					plain.Entry("name", plain.String(c.Name)),
					plain.Entry("server", plain.String(c.Server)),
					plain.Entry("current", plain.Bool(c.Current)))
			})
		},
	}.attach(a, nil, &cobra.Command{
		Use:     "list",
		Short:   "List the contexts",
		Example: `suilctl context list`,
		Args:    cobra.NoArgs,
	})
}

func (a *app) contextUseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "use CONTEXT",
		Short: `Make a context current; "local" is the embedded server`,
		Example: `suilctl context use prod
suilctl context use local`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeContexts,
		RunE: func(_ *cobra.Command, args []string) error {
			return editLogins(func(logins *settings.Logins) error {
				if args[0] == settings.Local {
					logins.Current = ""
					return nil
				}
				login, err := logins.Find(args[0])
				logins.Current = login.Name
				return err
			})
		},
	}
}
