// Package instance puts a server together from its parts. Both suild and the
// server inside suilctl are an Instance, so they differ only in their Config,
// their listener and who they take a caller to be.
package instance

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"suil.dev/suil/server/internal/api"
	"suil.dev/suil/server/internal/builtin"
	"suil.dev/suil/server/internal/fetch"
	"suil.dev/suil/server/internal/fleet"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/remote"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/state"
)

// Config describes a server.
type Config struct {
	// Site is its own site folder. It may be empty, unless Embedded is set.
	Site       string
	Classifier string
	State      string
	// Account is a name or a UUID. Empty means the default account.
	Account string
	// Embedded makes the site folder current even when it does not compile.
	Embedded bool
	// Credentials is the one folder whose files a pushed site may name.
	Credentials        string
	AgeKey, AgeKeyFile string
	// Remote has the settings for reaching nodes. Its Dir is taken from Site.
	Remote remote.Options
	Log    *slog.Logger
}

// Instance is a running server, less its listener.
type Instance struct {
	Backend *api.Backend

	state   *state.Folder
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Start starts a server. It opens no store and reads no site until it must.
func Start(c Config) (*Instance, error) {
	keys, err := secret.LoadKeys(c.AgeKey, c.AgeKeyFile)
	if err != nil {
		return nil, err
	}
	keys.AskWith(c.Remote.Passphrase)
	c.Remote.Dir = c.Site

	folder := state.New(c.State, ledger.AccountID(cmp.Or(c.Account, ledger.DefaultAccount)), rollout.Recover)
	sources := revision.Options{Store: folder, Builtin: builtin.Modules(), Keys: keys, Live: c.Embedded, Log: c.Log}
	if c.Site != "" {
		sources.Folder = revision.NewFolder(c.Site, c.State, c.Classifier)
	}
	library := revision.NewLibrary(sources)
	nodes := fleet.New(fleet.Options{Store: folder, Keys: keys, Remote: c.Remote, Credentials: c.Credentials})
	engine := rollout.New(rollout.Options{
		Store: folder, Library: library, Fleet: nodes, Downloads: fetch.New(filepath.Join(c.State, "downloads")), Log: c.Log,
	})

	ctx, stop := context.WithCancel(context.Background())
	i := &Instance{
		Backend: &api.Backend{State: folder, Library: library, Fleet: nodes, Engine: engine, Log: c.Log},
		state:   folder,
		stop:    stop,
	}
	i.workers.Go(func() { engine.Work(ctx) })
	if !c.Embedded {
		i.Backend.SpoolDir = c.State
		i.workers.Go(func() { library.Follow(ctx) })
	}
	return i, nil
}

// Drain is [rollout.Engine.Drain], for a server that may never have opened its store.
func (i *Instance) Drain(ctx context.Context, hurry bool) error {
	if !i.state.Held() {
		return nil
	}
	return i.Backend.Engine.Drain(ctx, hurry)
}

// Close stops the server's work and releases its state. Calls must have ended.
func (i *Instance) Close() error {
	i.stop()
	i.workers.Wait()
	return errors.Join(i.Backend.Fleet.Close(), i.state.Close())
}
