// Package serve assembles a server from its parts. Both suild and the server inside
// suilctl are an [Instance]. They differ only in their Config, their listener, and how
// they identify callers.
package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"suil.dev/suil/server/internal/ledger/webhook"
	"suil.dev/suil/server/internal/node/transport"
	"suil.dev/suil/server/internal/resource/download"
	"suil.dev/suil/server/internal/revision"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/rollout/route"
	"suil.dev/suil/server/internal/rollout/schedule"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/serve/api"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/postgres"
	"suil.dev/suil/server/internal/store/statedir"
)

// Config describes a server.
type Config struct {
	// Site is the server's own site folder. It may be empty, unless Embedded is set.
	Site       string
	Classifier string
	State      string
	// Store is the URL of a PostgreSQL database that servers share, and Capacity
	// how many nodes this server works on at once. Empty means a store in State.
	Store    string
	Capacity int
	// StoreKey is the file of the store's key. By default it is in State.
	StoreKey string
	// Account is a name or a UUID. Empty means the default account.
	Account string
	// Embedded turns off background work, and makes the site folder current even if it does not compile.
	Embedded bool
	// Policy is a file with the policy to bring into force. Without one, the store's policy stays.
	Policy string
	// Credentials is the one folder whose files a pushed site may use.
	Credentials        string
	AgeKey, AgeKeyFile string
	// Remote has the settings for reaching nodes. Its Dir is taken from Site.
	Remote transport.Options
	// Webhooks receive the fleet's events, signed by Signer.
	Webhooks []webhook.Receiver
	Signer   *webhook.Signer
	// Retention is how long events and unchanged reports are kept. Zero means the default.
	Retention time.Duration
	// RowRetention is how long runs and rows are kept. Zero means for ever.
	RowRetention time.Duration
	Log          *slog.Logger
}

// Instance is a running server, without its listener.
type Instance struct {
	Backend *api.Backend

	// Either folder or shared is set.
	folder  *statedir.Folder
	shared  *postgres.Store
	fence   *postgres.Fence // of shared
	seen    *seenFile
	stop    context.CancelFunc
	workers sync.WaitGroup
	// policySeen is the path of the policySeenFile.
	policySeen string
}

// Start starts a server. An embedded one opens the store and reads the site only when a call needs them.
func Start(ctx context.Context, c Config) (*Instance, error) {
	keys, err := secret.LoadKeys(c.AgeKey, c.AgeKeyFile)
	if err != nil {
		return nil, err
	}
	if keys.Empty() && !c.Embedded {
		c.Log.InfoContext(ctx, "there is no age key, so no node with a secret can run", "hint", "if the site has secrets, pass --age-key-file")
	}
	keys.AskWith(c.Remote.Passphrase)
	c.Remote.Dir = c.Site
	var rules *policyFile
	if c.Policy != "" {
		if rules, err = readPolicyFile(c.Policy); err != nil {
			return nil, err
		}
	}

	i := &Instance{policySeen: filepath.Join(c.State, policySeenFile)}
	state, err := i.openState(ctx, c)
	if err != nil {
		return nil, err
	}
	sources := revision.Options{Store: state, Keys: keys, Live: c.Embedded, OnCurrent: schedule.Follow, Log: c.Log}
	if c.Site != "" {
		sources.Folder = revision.NewFolder(c.Site, c.State, c.Classifier, storeCredentials(c)...)
	}
	library := revision.NewLibrary(sources)
	nodes := route.New(route.Options{Store: state, Keys: keys, Remote: c.Remote, Credentials: c.Credentials})
	storeKey := c.lazyStoreKey(state)
	engine := rollout.New(rollout.Options{
		Store: state, Library: library, Routes: nodes, Downloads: download.New(filepath.Join(c.State, "downloads")), Log: c.Log,
		Shared: i.shared != nil, StoreKey: storeKey,
	})

	scheduler := &schedule.Scheduler{Store: state, Library: library, Engine: engine, Log: c.Log}
	i.Backend = &api.Backend{State: state, Library: library, Fleet: nodes, Engine: engine, Scheduler: scheduler, Log: c.Log}

	ctx, i.stop = context.WithCancel(context.WithoutCancel(ctx))
	if !c.Embedded {
		i.Backend.SpoolDir = c.State
		if _, err := storeKey(ctx); err != nil {
			return nil, errors.Join(err, i.Close())
		}
		// This comes before any work that the store has queued.
		if err := engine.Heartbeat(ctx); err != nil {
			return nil, errors.Join(err, i.Close())
		}
		// This comes before the schedule, which may start a rollout at once.
		if err := i.startPolicy(ctx, c, rules); err != nil {
			return nil, errors.Join(err, i.Close())
		}
		if err := i.startBackground(ctx, c); err != nil {
			return nil, errors.Join(err, i.Close())
		}
	}
	i.workers.Go(func() { engine.Work(ctx) })
	return i, nil
}

// OpenState opens a server's state, without starting the server.
func OpenState(ctx context.Context, c Config) (api.State, error) {
	return new(Instance).openState(ctx, c)
}

func (i *Instance) openState(ctx context.Context, c Config) (_ api.State, err error) {
	account := cmp.Or(c.Account, ledgerrow.DefaultAccount)
	i.seen = newSeenFile(c)
	if c.Store == "" {
		i.folder = statedir.New(c.State, ledgerrow.AccountID(account), func(ctx context.Context, s store.Store) error {
			return errors.Join(i.noticeRestore(ctx, c, s), rollout.Recover(ctx, s))
		})
		return i.folder, nil
	}
	if i.shared, err = postgres.Open(ctx, c.Store, postgres.Options{Account: account, Capacity: c.Capacity, Log: c.Log}); err != nil {
		return nil, err
	}
	shared, err := statedir.NewShared(c.State, i.shared)
	if err == nil {
		err = i.noticeRestore(ctx, c, shared)
	}
	if err != nil {
		return nil, errors.Join(err, i.shared.Close())
	}
	return shared, nil
}

// Drain waits for the running nodes or, if hurry is set, only for their current
// operations. A server with its own store ends its runs: see [rollout.Engine.Drain].
// One that shares a store leaves them to the other servers.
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
	i.notePosition(context.Background())
	i.Backend.Library.Close()
	return errors.Join(i.Backend.Fleet.Close(), i.Backend.State.Close())
}

// storeCredentials returns the variables from which the store may take a credential. Without
// PostgreSQL there are none, and a classifier may use them for a database of its own.
func storeCredentials(c Config) []string {
	if c.Store == "" {
		return nil
	}
	return []string{"PGPASSWORD", "PGPASSFILE", "PGSSLKEY", "PGSSLPASSWORD", "PGSERVICE", "PGSERVICEFILE"}
}
