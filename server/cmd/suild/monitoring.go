package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/ledger/webhook"
	"suil.dev/suil/server/internal/serve/daemon"
)

// monitoringFlags are read once they are all set, so that no error repeats a
// URL, which may hold a token.
type monitoringFlags struct {
	webhooks  []string
	retention string
}

func (m *monitoringFlags) add(flags *pflag.FlagSet, c *daemon.Config) {
	flags.StringArrayVar(&m.webhooks, "webhook", nil, "post events to `URL`, signed with SUIL_WEBHOOK_SECRET; may be repeated")
	flags.StringVar(&c.Metrics, "metrics", "", "serve Prometheus metrics on `ADDR`, without TLS or a token")
	flags.StringVar(&m.retention, "retention", "14d", "keep events, and reports that changed nothing, for this `TIME`")
}

func (m *monitoringFlags) apply(c *daemon.Config, secret string) (err error) {
	if c.Retention, err = input.Duration(m.retention); err != nil || c.Retention < retention.Least {
		return fmt.Errorf("--retention must be 1m or more, such as 12h or 30d, and not %q", m.retention)
	}
	// The environment has one variable for them all, with spaces between.
	for i, address := range strings.Fields(strings.Join(m.webhooks, " ")) {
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
