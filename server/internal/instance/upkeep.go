package instance

import (
	"cmp"
	"context"
	"errors"
	"time"

	"suil.dev/suil/server/internal/retention"
	"suil.dev/suil/server/internal/webhook"
)

// partingSweep is how long retention may delay the end of a command.
const partingSweep = time.Second

// startUpkeep starts the work that a central server does between runs.
func (i *Instance) startUpkeep(ctx context.Context, c Config) error {
	state := i.Backend.State
	// This comes before any sweep, which would forget webhooks not seen for long.
	courier, err := webhook.Register(ctx, webhook.Options{
		Store: state, Receivers: c.Webhooks, Signer: c.Signer, Shared: i.shared != nil, Log: c.Log,
	})
	if err != nil {
		return err
	}
	if err := retention.Set(ctx, state, cmp.Or(c.Retention, retention.Default)); err != nil {
		return err
	}
	i.workers.Go(func() { courier.Run(ctx) })
	i.workers.Go(func() { retention.Run(ctx, state, c.Log) })
	return nil
}

// Tidy removes some of what has expired, if the server has opened its store. It
// is for an embedded server, which has no time between runs.
func (i *Instance) Tidy(ctx context.Context) error {
	if !i.folder.Held() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, partingSweep)
	defer cancel()
	if err := retention.Sweep(ctx, i.folder, time.Now()); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}
