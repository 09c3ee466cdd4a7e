package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/rollout"
	"suil.dev/suil/server/internal/serve"
	"suil.dev/suil/server/internal/serve/ca"
	"suil.dev/suil/server/internal/serve/token"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/bolt"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/postgres"
	"suil.dev/suil/server/internal/store/statedir"
)

var errNotBolt = fault.Errorf("backup and restore do not work with --store").
	Hint("use pg_dump and pg_restore for PostgreSQL, and keep a copy of %s", serve.StoreKeyFile)

// ownFiles returns the files of a state folder that a backup may hold besides the store.
// The store's key is not among them, so a backup gives no secret away. Only an older version's has a token.
func ownFiles() statedir.Extras {
	return statedir.Extras{Names: []string{ca.KeyFile, ca.CertificateFile, AdminTokenFile}, Check: ca.Check}
}

// Backup writes a server's state to a new file. The server may be running.
func Backup(c Config, path string) error {
	if c.Store != "" {
		return errNotBolt
	}
	return statedir.Backup(c.State, path, ca.KeyFile, ca.CertificateFile)
}

// Restore makes a state folder from a backup.
func Restore(c Config, path string) error {
	if c.Store != "" {
		return errNotBolt
	}
	return statedir.Restore(c.State, path, ownFiles())
}

// Check verifies a server's store and keys. The server may be running.
func Check(c Config) error {
	if c.Store != "" {
		return fault.Errorf("check does not work with --store").Hint("use pg_amcheck for PostgreSQL")
	}
	if err := statedir.Check(c.State); err != nil {
		return err
	}
	if err := ca.Check(c.State); err != nil {
		return fault.Errorf("in %s, %w", c.State, err).
			Hint("take both from a backup; or delete both, and give clients the %s that suild then makes", ca.CertificateFile)
	}
	return c.CheckStoreKey()
}

// CheckFile verifies a backup, or a copy of a store.
func CheckFile(path string) error { return statedir.CheckFile(path, ownFiles()) }

// CheckPolicy reports the mistakes in a policy file.
func CheckPolicy(path string) error {
	_, err := serve.ReadPolicy(path)
	return err
}

// Compact shrinks the store of a stopped server.
func Compact(c Config) (bolt.Sizes, error) {
	if c.Store != "" {
		return bolt.Sizes{}, fault.Errorf("compact does not work with --store: PostgreSQL reuses freed space by itself").
			Hint("to shrink its files, stop the servers and run VACUUM FULL in the database")
	}
	return statedir.Compact(c.State)
}

// MarkRestored notes that a store was put back to an earlier state. A server with a store of its own must be stopped.
func MarkRestored(ctx context.Context, c Config) error {
	if c.Store == "" {
		return statedir.MarkRestored(c.State)
	}
	s, err := c.openPostgres(ctx)
	if err != nil {
		return err
	}
	return errors.Join(s.MarkRestored(ctx), s.Close())
}

func (c Config) openPostgres(ctx context.Context) (*postgres.Store, error) {
	return postgres.Open(ctx, c.Store, postgres.Options{Account: cmp.Or(c.Account, ledgerrow.DefaultAccount), Log: c.Log})
}

// ResetAdmin replaces the token "admin", for when every admin token is lost. A server
// with a store of its own must be stopped.
func ResetAdmin(ctx context.Context, c Config) error {
	s, err := serve.OpenState(ctx, c.Config)
	if err != nil {
		return err
	}
	err = s.Update(ctx, func(tx store.Tx) error { return token.ReplaceAdmin(tx, "event:reset-admin", c.saveAdminToken) })
	return errors.Join(err, s.Close())
}

// Migrate copies the store of a stopped server to PostgreSQL, each account in one
// transaction. The state folder's store is not changed.
func Migrate(ctx context.Context, c Config) error {
	from, err := statedir.OpenIdle(c.State, uuid.Nil)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := from.Check(); err != nil {
		return err
	}
	accounts, err := from.Accounts()
	if err != nil {
		return err
	}
	var errs []error
	for _, account := range accounts {
		if err := migrateAccount(ctx, c, from, account); err != nil {
			errs = append(errs, fmt.Errorf("account %s: %w", account, err))
		}
	}
	return errors.Join(errs...)
}

func migrateAccount(ctx context.Context, c Config, from *bolt.Store, account uuid.UUID) error {
	name := account.String() // The file does not keep names.
	if ledgerrow.AccountID(c.Account) == account {
		name = c.Account
	}
	to, err := postgres.Open(ctx, c.Store, postgres.Options{Account: name, Log: c.Log})
	if err != nil {
		return err
	}
	defer to.Close()
	if err := from.Export(to.Import); err != nil {
		return err
	}
	// Jobs are not copied, so no server would ever end the runs that a crash interrupted.
	if err := errors.Join(c.AfterRestore(ctx, to), rollout.Recover(ctx, to)); err != nil {
		return err
	}
	if _, err := c.OpenStoreKey(ctx, to); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(c.State, ca.KeyFile)); err == nil {
		if _, err := c.authority(ctx, to); err != nil {
			return err
		}
	}
	c.Log.InfoContext(ctx, "migrated", "account", name)
	return nil
}
