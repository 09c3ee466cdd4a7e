package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/serve/daemon"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/postgres"
)

const synopsis = `  suild --site DIR     serve a site folder, and follow its changes
  suild --state DIR    serve the sites that "suilctl push" uploads

  suild backup FILE --state DIR           copy the state to FILE, even while it is served
  suild restore FILE --state DIR          make a state folder from such a file
  suild migrate --state DIR --store URL   copy a stopped server's store to PostgreSQL
  suild reset-admin --state DIR           replace the token "admin", and write admin.token
  suild version                           print the version
`

const variables = `Each flag can also be set as SUIL_<FLAG>, in the environment or the site's .env.
So can SUIL_AGE_KEY, SUIL_SUDO_PASSWORD and SUIL_WEBHOOK_SECRET, which have no flag.
`

// declareFlags returns flags that fill c, and the values that need more than parsing.
func declareFlags(c *daemon.Config) (flags *pflag.FlagSet, monitoring *monitoringFlags, logFormat *string) {
	flags = pflag.NewFlagSet("suild", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {
		fmt.Printf("suild is Suil's central server.\n\nUsage:\n%s\nFlags:\n%s\n%s", synopsis, flags.FlagUsages(), variables)
	}
	flags.StringVar(&c.Site, "site", "", "serve the site in `DIR`")
	flags.StringVar(&c.State, "state", "", "keep the store, the CA and admin.token in `DIR` (default <site>/.suil)")
	flags.StringVar(&c.Store, "store", "", "share the PostgreSQL database at `URL` with other servers, in place of a store in --state")
	flags.StringVar(&c.StoreKey, "store-key", "", "open the CA in that database with the key in `FILE` (default <state>/store.key)")
	flags.IntVar(&c.Capacity, "capacity", postgres.DefaultCapacity, "take at most `N` of that database's nodes at once")
	flags.StringVar(&c.Listen, "listen", "127.0.0.1:7845", "listen on `ADDR`")
	flags.StringVar(&c.Credentials, "credentials", "", "let pushed sites name the SSH keys and known_hosts files in `DIR`")
	flags.StringVar(&c.Account, "account", ledgerrow.DefaultAccount, "serve the account with this `NAME` or UUID")
	flags.StringVar(&c.Classifier, "classifier", "", "ask `PROGRAM` for further nodes of --site")
	flags.StringVar(&c.AgeKeyFile, "age-key-file", "", "decrypt secrets with the keys in `FILE`")
	flags.StringVar(&c.Remote.SSHConfig, "ssh-config", "", "read this ssh_config `FILE`, or \"none\"")
	flags.StringVar(&c.CertFile, "tls-cert", "", "present the certificate in `FILE`, in place of one from suild's own CA")
	flags.StringVar(&c.KeyFile, "tls-key", "", "the `FILE` with that certificate's key")
	flags.StringSliceVar(&c.Names, "tls-name", nil, "add `NAMES` or addresses to the certificate from suild's own CA")
	monitoring = new(monitoringFlags)
	monitoring.add(flags, c)
	logFormat = flags.String("log-format", "text", "write the log in this `FORMAT`: text or json")
	return flags, monitoring, logFormat
}

// configure reads the settings: a flag beats the environment, which beats .env.
// It returns the arguments that are not flags.
func configure(args []string) (c daemon.Config, operands []string, err error) {
	flags, monitoring, logFormat := declareFlags(&c)
	if err := flags.Parse(args); err != nil {
		return c, nil, input.FlagError(err)
	}

	env, err := readEnvironment(cmp.Or(c.Site, os.Getenv("SUIL_SITE")))
	if err != nil {
		return c, nil, err
	}
	if err := env.fill(flags); err != nil {
		return c, nil, err
	}
	c.AgeKey, c.Remote.SudoPassword = env.get("SUIL_AGE_KEY"), env.get("SUIL_SUDO_PASSWORD")
	if c.Log, err = newLog(*logFormat); err != nil {
		return c, nil, err
	}
	if err := errors.Join(check(c), monitoring.apply(&c, env.get("SUIL_WEBHOOK_SECRET"))); err != nil {
		return c, nil, err
	}
	c.State = cmp.Or(c.State, filepath.Join(c.Site, ".suil"))
	return c, flags.Args(), nil
}

func check(c daemon.Config) error {
	switch {
	case c.Site == "" && c.State == "":
		return fault.Errorf("give --site, --state or both").Hint("see suild --help")
	case c.Site == "" && c.Classifier != "":
		return fault.Errorf("--classifier needs --site").Hint("for a pushed site, give it to `suilctl push`")
	case c.Store != "" && !postgres.IsURL(c.Store):
		return fault.Errorf("--store must start with postgres://").Hint("leave it out to keep the store in --state")
	case c.Capacity < 1 || c.Capacity > postgres.MaxCapacity:
		return fmt.Errorf("--capacity must be from 1 to %d", postgres.MaxCapacity)
	case (c.CertFile == "") != (c.KeyFile == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case c.CertFile != "" && len(c.Names) > 0:
		return errors.New("--tls-name cannot add to the certificate of --tls-cert")
	}
	for _, dir := range []string{c.Site, c.Credentials} {
		if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir()) {
			return fmt.Errorf("%s is not a folder", dir)
		}
	}
	return nil
}

func newLog(format string) (*slog.Logger, error) {
	switch format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, nil)), nil
	default:
		return nil, fault.Errorf("unknown log format %q", format).Hint("use text or json")
	}
}

// environment is the process's environment over a site's .env.
type environment struct {
	site string
	file map[string]string
}

func readEnvironment(site string) (env environment, err error) {
	if env.site = site; site != "" {
		env.file, err = input.EnvFile(filepath.Join(site, ".env"))
	}
	return env, err
}

func (e environment) get(name string) string { return cmp.Or(os.Getenv(name), e.file[name]) }

// fill sets the flags that were not given. A path in .env starts at the site.
func (e environment) fill(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "SUIL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := e.get(name)
		if flag.Changed || value == "" {
			return
		}
		if kind, _ := pflag.UnquoteUsage(flag); os.Getenv(name) == "" && isRelativePath(kind, value) {
			value = filepath.Join(e.site, value)
		}
		if flag.Value.Set(value) != nil {
			err = errors.Join(err, fmt.Errorf("%s is not a valid value for --%s", name, flag.Name))
		}
	})
	return err
}

func isRelativePath(kind, value string) bool {
	isPath := kind == "DIR" || kind == "FILE" && value != "none" || kind == "PROGRAM" && strings.Contains(value, "/")
	return isPath && !filepath.IsAbs(value)
}
