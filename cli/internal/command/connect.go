package command

import (
	"context"
	"fmt"

	"suil.dev/suil/cli/internal/client"
	"suil.dev/suil/cli/internal/view"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/phrase"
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
		err = a.embed(ctx)
	} else {
		a.client, err = client.Dial(login)
	}
	if err == nil {
		a.client.SupplyPassword(a.settings.SSHPassword, a.password(ctx))
	}
	return err
}

// password returns a function that asks for a bootstrap user's password, or nil if nobody could answer.
func (a *app) password(ctx context.Context) func(*suilv1.PasswordWanted) (string, error) {
	if !a.console.In.Terminal {
		return nil
	}
	return func(wanted *suilv1.PasswordWanted) (string, error) {
		typed, err := a.console.Secret(ctx, fmt.Sprintf("Password of %s, for %s and any other target that asks", wanted.GetUser(), wanted.GetNode()))
		return string(typed), err
	}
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
		OnWait: func() {
			a.signals.running.Store(true)
			a.console.Notify(view.Note("another suilctl is using the state that this one holds: waiting for it to finish; Ctrl-C twice interrupts it")...)
		},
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
		return fault.Precondition.Errorf("this command needs a central server").Hint("run \"suilctl login ADDRESS\", or name one with --server")
	}
	a.client, err = client.Dial(login)
	return err
}

// connectAt connects for a command that reads a revision. If the command will use a suild's current
// revision and the local folder differs from it, a note warns that the local edits do not count.
func (a *app) connectAt(ctx context.Context, revision string) error {
	m, err := a.connectAndCompare(ctx, revision)
	if m != nil {
		a.noteMismatch(m)
	}
	return err
}

// connectToApply is like connectAt, but refuses a folder that differs if only the saved context chose
// the server. The user may have forgotten that login, and be working on another site.
func (a *app) connectToApply(ctx context.Context, revision string) error {
	m, err := a.connectAndCompare(ctx, revision)
	if m == nil {
		return err
	}
	if a.settings.Server != "" || a.settings.Context != "" {
		a.noteMismatch(m)
		return nil
	}
	login, err := a.settings.Remote()
	if err != nil {
		return err
	}
	refusal := fault.Precondition.Errorf("the local folder differs from %s, which only your saved login chose", m.revision)
	if m.unreadable != nil {
		refusal = fault.Precondition.Errorf("the local folder cannot be compared with %s, which only your saved login chose: %w", m.revision, m.unreadable)
	}
	return refusal.Hint("pass --context %s to apply the server's revision, or --context local to apply this folder without the server", login.Name)
}

// mismatch says that the local folder is not known to equal a server's current revision.
type mismatch struct {
	revision   string // such as "revision 5d41402abc4b of suil.example.org:7845"
	unreadable error  // why the folder could not be compared, or nil if it differs
}

// connectAndCompare connects, and returns a mismatch if the command will use a suild's current revision.
func (a *app) connectAndCompare(ctx context.Context, revision string) (*mismatch, error) {
	if err := a.connect(ctx); err != nil || revision != "" || a.client.Server == "" || a.settings.Site == "" {
		return nil, err
	}
	current, err := a.client.Revisions.GetRevision(ctx, &suilv1.GetRevisionRequest{})
	if err != nil {
		return nil, err
	}
	id := current.GetRevision().GetId()
	local, unreadable := server.PackSite(ctx, a.settings.Site, a.settings.Classifier)
	if unreadable == nil && local.Revision == id {
		return nil, nil
	}
	return &mismatch{fmt.Sprintf("revision %s of %s", phrase.ShortHash(id), a.client.Server), unreadable}, nil
}

func (a *app) noteMismatch(m *mismatch) {
	if err := m.unreadable; err != nil {
		a.console.Notify(view.NoteWithHint("using "+m.revision+"; the local folder cannot be compared with it: "+err.Error(), fault.HintOf(err))...)
		return
	}
	a.console.Notify(view.NoteWithHint("using "+m.revision+", from which the local folder differs", `"suilctl push" uploads the folder`)...)
}

func (a *app) passphrase(ctx context.Context) func(keyFile string) ([]byte, error) {
	if a.completing {
		return nil
	}
	return func(keyFile string) ([]byte, error) {
		return a.console.Secret(ctx, "Passphrase for "+keyFile)
	}
}
