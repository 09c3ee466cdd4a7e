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

// embed starts a server on the local folder, whatever the settings name.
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

// dial connects to a suild, for a command that means nothing without one.
func (a *app) dial() error {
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

// connectAt connects for a command that reads a revision. If that is a suild's
// current one and the local folder differs, it says so: the user may well
// believe that their edits count.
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
		a.console.Notify(view.Note(using + "; the local folder cannot be compared with it: " + err.Error())...)
	} else if local.Revision != current.GetRevision().GetId() {
		a.console.Notify(view.Note(fault.Format(using+", from which the local folder differs", `"suilctl push" uploads the folder`))...)
	}
	return nil
}

func (a *app) passphrase(ctx context.Context) func(keyFile string) ([]byte, error) {
	if a.mute {
		return nil
	}
	return func(keyFile string) ([]byte, error) {
		return a.console.Secret(ctx, "Passphrase for "+keyFile)
	}
}
