package command

import (
	"context"
	"fmt"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server"
)

// A connectFunc sets the app's client.
type connectFunc func(context.Context) error

// atRevision returns connectAt for the value that a --revision flag will have.
func (a *app) atRevision(revision *string) connectFunc {
	return func(ctx context.Context) error { return a.connectAt(ctx, *revision) }
}

// connect connects to the server that the settings name, or else embeds one.
func (a *app) connect(ctx context.Context) error {
	login, err := a.settings.Remote()
	if err != nil {
		return err
	}
	if login == nil {
		return a.embed(ctx)
	}
	a.client, err = client.Dial(login)
	return err
}

// embed starts a server on the local folder, even if the settings name a suild.
func (a *app) embed(ctx context.Context) error {
	site, err := a.settings.SiteFolder()
	if err != nil {
		return err
	}
	a.client, err = client.Embed(server.Options{
		Site:         site,
		State:        a.settings.State,
		Classifier:   a.settings.Classifier,
		AgeKey:       a.settings.AgeKey,
		AgeKeyFile:   a.settings.AgeKeyFile,
		SSHConfig:    a.settings.SSHConfig,
		SudoPassword: a.settings.SudoPassword,
		Passphrase:   a.passphrase(ctx),
	})
	return err
}

// dial connects to a suild, for a command that cannot use the embedded server.
func (a *app) dial(context.Context) error {
	login, err := a.settings.Remote()
	if err != nil {
		return err
	}
	if login == nil {
		return fault.Errorf("this command needs a central server").Hint("run \"suilctl login ADDRESS\", or name one with --server")
	}
	a.client, err = client.Dial(login)
	return err
}

// connectAt connects for a command that reads a revision. If the command will use a suild's current
// revision and the local folder differs from it, a note warns that the local edits do not count.
func (a *app) connectAt(ctx context.Context, revision string) error {
	if err := a.connect(ctx); err != nil || revision != "" || a.client.Server == "" || a.settings.Site == "" {
		return err
	}
	current, err := a.client.Revisions.GetRevision(ctx, &suilv1.GetRevisionRequest{})
	if err != nil {
		return err
	}
	using := fmt.Sprintf("using revision %s of %s", view.ShortHash(current.GetRevision().GetId()), a.client.Server)
	local, err := server.PackSite(ctx, a.settings.Site, a.settings.Classifier)
	if err != nil {
		a.console.Notify(view.NoteWithHint(using+"; the local folder cannot be compared with it: "+err.Error(), fault.HintOf(err))...)
	} else if local.Revision != current.GetRevision().GetId() {
		a.console.Notify(view.NoteWithHint(using+", from which the local folder differs", `"suilctl push" uploads the folder`)...)
	}
	return nil
}

func (a *app) passphrase(ctx context.Context) func(keyFile string) ([]byte, error) {
	if a.completing {
		return nil
	}
	return func(keyFile string) ([]byte, error) {
		return a.console.Secret(ctx, "Passphrase for "+keyFile)
	}
}
