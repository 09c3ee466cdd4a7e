package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/internal/siteenv"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/ledger/webhook"
	"suil.dev/suil/server/internal/serve/daemon"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/postgres"
)

const synopsis = `  suild --site DIR     serve a site folder, and follow its changes
  suild --state DIR    serve the sites that "suilctl push" uploads

  suild check FILE            verify a backup
  suild check-policy [FILE]   look for mistakes in FILE, or in that of --policy
  suild version               print the version

These take --state DIR:
  suild backup FILE             copy the state to FILE, even while it is served
  suild restore FILE            make a state folder from such a file
  suild restore [--store URL]   say that the store is back at an earlier state
  suild check                   verify the store and keys, even while served
  suild compact                 give a stopped server's free space back
  suild migrate --store URL     copy a stopped server's store to PostgreSQL
  suild reset-admin             replace the token "admin", and write admin.token
  suild reset-key --store URL   replace a store.key of which every copy is lost
`

const variables = `Each flag can also be set as SUIL_<FLAG>, in the environment or the site's .env.
So can SUIL_AGE_KEY, SUIL_SUDO_PASSWORD and SUIL_WEBHOOK_SECRET, which have no
flag.
`

// rawFlags are taken as text and checked afterwards. An error from pflag would
// quote the value, and a webhook's URL may hold a token.
type rawFlags struct {
	webhooks                           []string
	retention, rowRetention, logFormat string
}

// declareFlags returns the flags that fill c. Those that need more than parsing fill raw.
func declareFlags(c *daemon.Config, raw *rawFlags) *pflag.FlagSet {
	flags := pflag.NewFlagSet("suild", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() {
		fmt.Printf("suild is Suil's central server.\n\nUsage:\n%s\nFlags:\n%s\n%s", synopsis, flags.FlagUsagesWrapped(80), variables)
	}
	flags.StringVar(&c.Site, "site", "", "serve the site in `DIR`")
	flags.StringVar(&c.State, "state", "", "keep the store, the CA and admin.token in `DIR` (default <site>/.suil)")
	flags.StringVar(&c.Store, "store", "", "use the PostgreSQL database at `URL`, which servers can share, instead of a store in --state")
	flags.StringVar(&c.StoreKey, "store-key", "", "seal what is sensitive in the store with the key in `FILE` (default <state>/store.key)")
	flags.IntVar(&c.Capacity, "capacity", postgres.DefaultCapacity, "with --store, work on at most `N` nodes at once")
	flags.StringVar(&c.Listen, "listen", "127.0.0.1:7845", "listen on `ADDR`")
	flags.StringVar(&c.HTTP, "http", "", "also serve the web console, and the API as HTTP and JSON, on `ADDR`, with the same TLS and tokens")
	flags.StringVar(&c.Policy, "policy", "", "enforce the policy in `FILE`, and read it again on SIGHUP")
	flags.StringVar(&c.Credentials, "credentials", "", "let pushed sites use the SSH keys and known_hosts files in `DIR`")
	flags.StringVar(&c.Account, "account", ledgerrow.DefaultAccount, "serve the account with this `NAME` or UUID")
	flags.StringVar(&c.Classifier, "classifier", "", "ask `PROGRAM` for more nodes than the files of --site list")
	flags.StringVar(&c.AgeKeyFile, "age-key-file", "", "decrypt secrets with the keys in `FILE`")
	flags.StringVar(&c.Remote.SSHConfig, "ssh-config", "", "read this ssh_config `FILE`, or \"none\"")
	flags.StringVar(&c.CertFile, "tls-cert", "", "present the certificate in `FILE`, instead of one from suild's own CA")
	flags.StringVar(&c.KeyFile, "tls-key", "", "the `FILE` with that certificate's key")
	flags.StringSliceVar(&c.Names, "tls-name", nil, "add `NAMES` or addresses to the certificate from suild's own CA")
	flags.StringArrayVar(&raw.webhooks, "webhook", nil, "post events to `URL`, signed with SUIL_WEBHOOK_SECRET; may be repeated")
	flags.StringVar(&c.Metrics, "metrics", "", "serve Prometheus metrics on `ADDR`, without TLS or a token")
	flags.StringVar(&raw.retention, "retention", "14d", "keep events, and reports that changed nothing, for this `TIME`")
	flags.StringVar(&raw.rowRetention, "row-retention", "", "delete runs and the ledger's rows after this `TIME` (default never)")
	flags.StringVar(&raw.logFormat, "log-format", "text", "write the log in this `FORMAT`: text or json")
	return flags
}

// configure reads the settings: a flag overrides the environment, which overrides .env.
// It returns the arguments that are not flags.
func configure(args []string) (c daemon.Config, operands []string, err error) {
	var raw rawFlags
	flags := declareFlags(&c, &raw)
	if err := flags.Parse(args); err != nil {
		return c, nil, input.FlagError(err)
	}

	if flags.Changed("policy") && c.Policy == "" {
		return c, nil, errors.New("--policy is empty") // --policy "$UNSET" must not mean that there is none.
	}

	env, err := readEnvironment(cmp.Or(c.Site, os.Getenv("SUIL_SITE")))
	if err != nil {
		return c, nil, err
	}
	if err := env.fill(flags); err != nil {
		return c, nil, err
	}
	c.AgeKey, c.Remote.SudoPassword = env.get("SUIL_AGE_KEY"), env.get("SUIL_SUDO_PASSWORD")
	// It is suilctl's setting, but a shared environment must not pass it to a child.
	if err := os.Unsetenv("SUIL_SSH_PASSWORD"); err != nil {
		return c, nil, err
	}
	if c.Log, err = newLog(raw.logFormat); err != nil {
		return c, nil, err
	}
	if c.Retention, err = input.Duration(raw.retention); err != nil || c.Retention < retention.Least {
		return c, nil, fmt.Errorf("--retention must be 1m or more, such as 12h or 30d, and not %q", raw.retention)
	}
	if raw.rowRetention != "" {
		if c.RowRetention, err = input.Duration(raw.rowRetention); err != nil || c.RowRetention < retention.Least {
			return c, nil, fault.Errorf("--row-retention must be 1m or more, such as 400d, and not %q", raw.rowRetention).Hint("leave it out to keep every row")
		}
	}
	checksFile := flags.Arg(0) == "check" && flags.NArg() > 1 || flags.Arg(0) == "check-policy"
	if c.Site == "" && c.State == "" && !checksFile {
		return c, nil, fault.Errorf("give --site, --state or both").Hint("see suild --help")
	}
	if err := cmp.Or(check(c), addWebhooks(&c, raw.webhooks, env.get("SUIL_WEBHOOK_SECRET"))); err != nil {
		return c, nil, err
	}
	c.State = cmp.Or(c.State, filepath.Join(c.Site, ".suil"))
	return c, flags.Args(), nil
}

func check(c daemon.Config) error {
	switch {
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
		if dir != "" && !isFolder(dir) {
			return fmt.Errorf("%s is not a folder", dir)
		}
	}
	return nil
}

func addWebhooks(c *daemon.Config, urls []string, secret string) (err error) {
	// SUIL_WEBHOOK holds all the URLs, separated by spaces.
	for i, address := range strings.Fields(strings.Join(urls, " ")) {
		receiver, err := webhook.ParseReceiver(address)
		if err != nil {
			return fmt.Errorf("--webhook number %d: %w", i+1, err)
		}
		if !slices.Contains(c.Webhooks, receiver) {
			c.Webhooks = append(c.Webhooks, receiver)
		}
	}
	if c.Webhooks == nil {
		return nil
	}
	if c.Signer, err = webhook.NewSigner(secret); err != nil {
		return fault.Errorf("--webhook needs SUIL_WEBHOOK_SECRET: %w", err).
			Hint("`echo whsec_$(openssl rand -base64 32)` makes one")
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

// environment looks a variable up in the process's environment, and then in a site's .env.
type environment struct {
	site string
	file siteenv.File
}

func readEnvironment(site string) (env environment, err error) {
	if env.site = site; site != "" {
		env.file, err = siteenv.Read(site)
	}
	return env, err
}

func (e environment) get(name string) string { return cmp.Or(os.Getenv(name), e.file.Variables[name]) }

// fill sets the flags that were not given. A path in .env is relative to the site.
func (e environment) fill(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "SUIL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := e.get(name)
		if flag.Changed || value == "" {
			return
		}
		if os.Getenv(name) == "" && needsTrust(flag.Name, value) {
			if refusal := e.file.RequireTrust(name); refusal != nil {
				err = cmp.Or(err, refusal)
				return
			}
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

// needsTrust reports whether .env may set a flag only once the user has accepted the file. That is
// every flag but those known to start no program, and to give nobody credentials or data.
func needsTrust(flag, value string) bool {
	switch flag {
	case "site", "state", "account", "listen", "http", "tls-name", "age-key-file", "capacity", "retention", "row-retention", "log-format":
		return false
	case "ssh-config":
		return value != "none"
	}
	return true
}

func isRelativePath(kind, value string) bool {
	isPath := kind == "DIR" || kind == "FILE" && value != "none" || kind == "PROGRAM" && strings.Contains(value, "/")
	return isPath && !filepath.IsAbs(value)
}
