package serve

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/ledger/webhook"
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
	i.workers.Go(func() { events.WatchSilence(ctx, state, i.staleMachines, c.Log) })
	return nil
}

// Survey tells where every machine stands now, but for the retired.
func (i *Instance) Survey(ctx context.Context) ([]*suilv1.Machine, error) {
	machines, err := ledger.Machines(ctx, i.Backend.State, i.Backend.Library, ledger.Question{Now: time.Now()})
	return slices.DeleteFunc(machines, (*suilv1.Machine).GetRetired), err
}

func (i *Instance) staleMachines(ctx context.Context) ([]*suilv1.Machine, error) {
	return ledger.Machines(ctx, i.Backend.State, i.Backend.Library, ledger.Question{Now: time.Now(), Request: &suilv1.ListMachinesRequest{Stale: true}})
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
