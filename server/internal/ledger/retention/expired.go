package retention

import (
	"errors"
	"math"
	"path"
	"slices"
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
)

// webhookGrace is how long events are kept for a webhook that no server is configured with.
const webhookGrace = 14 * 24 * time.Hour

type sweepReader interface {
	store.ExpiryReader
	store.FleetEventReader
	store.WebhookReader
}

// Tx is the part of a transaction that removing a run's detail needs.
type Tx interface {
	store.ExpiryTx
	store.RunTx
	store.RowReader
	store.ContentTx
}

type sweepTx interface {
	Tx
	store.FleetEventTx
	store.WebhookTx
}

// expired is the oldest batch of what is due to be removed.
type expired struct {
	expiring []*storev1.Expiring
	events   []*suilv1.FleetEvent
	webhooks []*storev1.Webhook
}

func findExpired(r sweepReader, now time.Time) (e expired, err error) {
	before, err := cutoff(r, now)
	if err != nil {
		return e, err
	}
	if e.expiring, err = r.Expiring(batch); err != nil {
		return e, err
	}
	e.expiring = slices.DeleteFunc(e.expiring, func(p *storev1.Expiring) bool { return !p.GetSince().AsTime().Before(before) })

	webhooks, err := r.Webhooks()
	if err != nil {
		return e, err
	}
	delivered := int64(math.MaxInt64)
	for _, webhook := range webhooks {
		if now.Sub(webhook.GetSeenAt().AsTime()) > webhookGrace {
			e.webhooks = append(e.webhooks, webhook)
		} else {
			delivered = min(delivered, webhook.GetDelivered())
		}
	}
	e.events, err = r.FleetEvents(store.Page[int64]{Limit: batch})
	e.events = slices.DeleteFunc(e.events, func(event *suilv1.FleetEvent) bool {
		return event.GetSequence() > delivered || !event.GetTime().AsTime().Before(before)
	})
	return e, err
}

func (e expired) empty() bool {
	return len(e.expiring)+len(e.events)+len(e.webhooks) == 0
}

// remove removes the events and webhooks, and a batch of the rest.
func (e expired) remove(tx sweepTx) error {
	var errs []error
	for _, webhook := range e.webhooks {
		errs = append(errs, tx.DeleteWebhook(webhook.GetId()))
	}
	for _, event := range e.events {
		errs = append(errs, tx.DeleteFleetEvent(event.GetSequence()))
	}
	work := 0
	for _, p := range e.expiring {
		done, err := expire(tx, p)
		errs = append(errs, err)
		if work += done; work >= batch || err != nil {
			break
		}
	}
	return errors.Join(errs...)
}

// expire returns how many records it dealt with.
func expire(tx Tx, p *storev1.Expiring) (int, error) {
	if p.GetRunId() != "" {
		return expireRun(tx, p)
	}
	report := p.GetReport()
	if report == "" { // Format 1 queued every imported row, and left the rest to the row.
		row, err := store.Optional(tx.Row(p.GetRowId()))
		if row == nil || ledgerrow.MayHaveChanged(row) {
			return 1, errors.Join(err, tx.DeleteExpiring(p))
		}
		report = path.Base(row.GetReportRef()) // It is "import/<sum>".
	}
	return 1, errors.Join(tx.ReleaseContent(report), tx.DeleteExpiring(p))
}
