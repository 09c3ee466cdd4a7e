package serve

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/ledger"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/ledger/retention"
	"suil.dev/suil/server/internal/ledger/webhook"
)

// briefSweep is how long retention may delay the end of a command.
const briefSweep = time.Second

// startBackground starts the work that a central server does between runs.
func (i *Instance) startBackground(ctx context.Context, c Config) error {
	state := i.Backend.State
	// This must come before the first sweep, which deletes webhooks not seen for a long time.
	sender, err := webhook.Register(ctx, webhook.Options{
		Store: state, Receivers: c.Webhooks, Signer: c.Signer, Shared: i.shared != nil, Log: c.Log,
	})
	if err != nil {
		return err
	}
	if err := retention.Set(ctx, state, cmp.Or(c.Retention, retention.Default)); err != nil {
		return err
	}
	i.workers.Go(func() { sender.Run(ctx) })
	i.every(ctx, time.Minute, "cannot remove what has expired", func() error { return retention.Sweep(ctx, state, time.Now()) })
	if c.RowRetention > 0 {
		// A sweep asks about every machine, so a long retention has them seldom.
		i.every(ctx, min(max(c.RowRetention/100, 10*time.Second), time.Hour), "cannot remove old rows", func() error {
			return retention.SweepRows(ctx, state, time.Now().Add(-c.RowRetention))
		})
	}
	i.every(ctx, noteEvery, "", func() error { i.notePosition(ctx); return nil })
	i.every(ctx, time.Minute, "cannot write usage events", func() error { return ledger.Meter(ctx, state, time.Now()) })
	i.every(ctx, 10*time.Second, "cannot look for stale nodes", func() error { return i.announceSilences(ctx) })
	i.workers.Go(func() { i.Backend.Library.Follow(ctx) })
	i.workers.Go(func() { i.Backend.Scheduler.Run(ctx) })
	if i.folder != nil {
		i.workers.Go(func() {
			if err := i.folder.ServeSnapshots(ctx); err != nil {
				c.Log.WarnContext(ctx, "cannot serve backups, so stop this server to make one", "error", fault.Text(err))
			}
		})
	}
	return nil
}

// Machines returns the state of every machine that is not retired.
func (i *Instance) Machines(ctx context.Context) ([]*suilv1.Machine, error) {
	machines, err := ledger.Machines(ctx, i.Backend.State, i.Backend.Library, ledger.Question{Now: time.Now()})
	return slices.DeleteFunc(machines, (*suilv1.Machine).GetRetired), err
}

// every does a chore now and after each pause, until ctx is done. It logs an error as failure.
func (i *Instance) every(ctx context.Context, pause time.Duration, failure string, chore func() error) {
	i.workers.Go(func() {
		for ctx.Err() == nil {
			if err := chore(); err != nil && ctx.Err() == nil {
				i.Backend.Log.ErrorContext(ctx, failure, "error", fault.Text(err))
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	})
}

func (i *Instance) announceSilences(ctx context.Context) error {
	stale, err := ledger.Machines(ctx, i.Backend.State, i.Backend.Library, ledger.Question{Now: time.Now(), Request: &suilv1.ListMachinesRequest{Stale: true}})
	if err != nil {
		return err
	}
	return events.AnnounceSilences(ctx, i.Backend.State, stale)
}

// SweepBriefly removes some expired records, if the store has been opened. It is for an
// embedded server, which does no background work.
func (i *Instance) SweepBriefly(ctx context.Context) error {
	if !i.folder.Held() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, briefSweep)
	defer cancel()
	if err := retention.Sweep(ctx, i.folder, time.Now()); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}
