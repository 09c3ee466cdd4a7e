// Package serve puts a server together from its parts. Both suild and the
// server inside suilctl are an Instance, so they differ only in their Config,
// their listener and who they take a caller to be.
package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"suil.dev/suil/server/internal/compile/builtin"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/webhook"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/download"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/serve/api"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/postgres"
	"suil.dev/suil/server/internal/store/statedir"
)

// Config describes a server.
type Config struct {
	// Site is its own site folder. It may be empty, unless Embedded is set.
	Site       string
	Classifier string
	State      string
	// Store is the URL of a PostgreSQL database that servers share, and Capacity
	// how many of its nodes this one takes at once. Empty means a store in State.
	Store    string
	Capacity int
	// Account is a name or a UUID. Empty means the default account.
	Account string
	// Embedded makes the site folder current even when it does not compile.
	Embedded bool
	// Credentials is the one folder whose files a pushed site may name.
	Credentials        string
	AgeKey, AgeKeyFile string
	// Remote has the settings for reaching nodes. Its Dir is taken from Site.
	Remote transport.Options
	// Webhooks receive the fleet's events, signed by Signer.
	Webhooks []webhook.Receiver
	Signer   *webhook.Signer
	// Retention is how long detail is kept. Zero means the default.
	Retention time.Duration
	Log       *slog.Logger
}

// Instance is a running server, less its listener.
type Instance struct {
	Backend *api.Backend

	// Either folder or shared is set.
	folder  *statedir.Folder
	shared  *postgres.Store
	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Start starts a server. An embedded one opens no store, and reads no site, until it must.
func Start(ctx context.Context, c Config) (*Instance, error) {
	keys, err := secret.LoadKeys(c.AgeKey, c.AgeKeyFile)
	if err != nil {
		return nil, err
	}
	keys.AskWith(c.Remote.Passphrase)
	c.Remote.Dir = c.Site

	i := new(Instance)
	records, err := i.openState(ctx, c)
	if err != nil {
		return nil, err
	}
	sources := revision.Options{Store: records, Builtin: builtin.Modules(), Keys: keys, Live: c.Embedded, Log: c.Log}
	if c.Site != "" {
		sources.Folder = revision.NewFolder(c.Site, c.State, c.Classifier)
	}
	library := revision.NewLibrary(sources)
	nodes := route.New(route.Options{Store: records, Keys: keys, Remote: c.Remote, Credentials: c.Credentials})
	engine := rollout.New(rollout.Options{
		Store: records, Library: library, Routes: nodes, Downloads: download.New(filepath.Join(c.State, "downloads")), Log: c.Log,
		Shared: i.shared != nil,
	})

	scheduler := &schedule.Scheduler{Store: records, Library: library, Engine: engine, Log: c.Log}
	i.Backend = &api.Backend{State: records, Library: library, Fleet: nodes, Engine: engine, Scheduler: scheduler, Log: c.Log}

	ctx, i.stop = context.WithCancel(context.WithoutCancel(ctx))
	if !c.Embedded {
		if err := i.startUpkeep(ctx, c); err != nil {
			return nil, errors.Join(err, i.Close())
		}
	}
	i.workers.Go(func() { engine.Work(ctx) })
	if !c.Embedded {
		i.Backend.SpoolDir = c.State
		i.workers.Go(func() { library.Follow(ctx) })
		i.workers.Go(func() { scheduler.Run(ctx) })
		i.workers.Go(func() { ledger.KeepMetering(ctx, records, c.Log) })
	}
	if !c.Embedded && i.folder != nil {
		i.workers.Go(func() {
			if err := i.folder.ServeSnapshots(ctx); err != nil {
				c.Log.WarnContext(ctx, "backups need this server to be stopped", "error", err)
			}
		})
	}
	return i, nil
}

// OpenState opens a server's state, without starting the server.
func OpenState(ctx context.Context, c Config) (api.State, error) {
	return new(Instance).openState(ctx, c)
}

func (i *Instance) openState(ctx context.Context, c Config) (_ api.State, err error) {
	account := cmp.Or(c.Account, ledgerrow.DefaultAccount)
	if c.Store == "" {
		i.folder = statedir.New(c.State, ledgerrow.AccountID(account), rollout.Recover)
		return i.folder, nil
	}
	if i.shared, err = postgres.Open(ctx, c.Store, postgres.Options{Account: account, Capacity: c.Capacity, Log: c.Log}); err != nil {
		return nil, err
	}
	shared, err := statedir.NewShared(c.State, i.shared)
	if err != nil {
		return nil, errors.Join(err, i.shared.Close())
	}
	return shared, nil
}

// Drain waits for the nodes in hand, or if hurry is set for their operations in
// hand. A server with a store of its own ends its runs, as [rollout.Engine.Drain]
// says. One that shares a store leaves them to the others.
func (i *Instance) Drain(ctx context.Context, hurry bool) error {
	switch {
	case i.shared != nil:
		if hurry {
			i.stop()
		}
		return i.shared.Drain(ctx)
	case i.folder.Held():
		return i.Backend.Engine.Drain(ctx, hurry)
	}
	return nil
}

// Close stops the server's work and releases its state. Calls must have ended.
func (i *Instance) Close() error {
	i.stop()
	i.workers.Wait()
	i.Backend.Library.Close()
	return errors.Join(i.Backend.Fleet.Close(), i.Backend.State.Close())
}
