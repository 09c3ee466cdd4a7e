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
)

// webhookPatience is how long events are kept for a webhook that no server has.
const webhookPatience = 14 * 24 * time.Hour

// expired is the oldest of what is due to go.
type expired struct {
	perishables []*storev1.Expiring
	// uncompared are scheduled runs, each of which may take the place of the one before.
	uncompared []*storev1.Expiring
	events     []*suilv1.FleetEvent
	webhooks   []*storev1.Webhook
}

func findExpired(r store.Reader, now time.Time) (e expired, err error) {
	before, err := cutoff(r, now)
	if err != nil {
		return e, err
	}
	if e.perishables, err = r.Expiring(batch); err != nil {
		return e, err
	}
	if e.uncompared, err = r.Uncompared(comparisons); err != nil {
		return e, err
	}
	e.perishables, e.uncompared = olderThan(before, e.perishables), olderThan(now.Add(-Least), e.uncompared)

	webhooks, err := r.Webhooks()
	if err != nil {
		return e, err
	}
	delivered := int64(math.MaxInt64)
	for _, webhook := range webhooks {
		if now.Sub(webhook.GetSeenAt().AsTime()) > webhookPatience {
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

func olderThan(t time.Time, queue []*storev1.Expiring) []*storev1.Expiring {
	return slices.DeleteFunc(queue, func(p *storev1.Expiring) bool { return !p.GetSince().AsTime().Before(t) })
}

func (e expired) empty() bool {
	return len(e.perishables)+len(e.uncompared)+len(e.events)+len(e.webhooks) == 0
}

// remove removes the events and webhooks, and a batch of the rest.
func (e expired) remove(tx store.Tx) error {
	var errs []error
	for _, webhook := range e.webhooks {
		errs = append(errs, tx.DeleteWebhook(webhook.GetId()))
	}
	for _, event := range e.events {
		errs = append(errs, tx.DeleteFleetEvent(event.GetSequence()))
	}
	work := 0
	for _, p := range e.perishables {
		done, err := expire(tx, p)
		errs = append(errs, err)
		if work += done; work >= batch || err != nil {
			break
		}
	}
	// These come last, since they may remove a run that is among the perishables.
	for _, p := range e.uncompared {
		errs = append(errs, dropRepeated(tx, p.GetRunId()), tx.DeleteUncompared(p))
	}
	return errors.Join(errs...)
}

// expire returns how many records it dealt with.
func expire(tx store.Tx, p *storev1.Expiring) (int, error) {
	if p.GetRunId() != "" {
		return expireRun(tx, p)
	}
	row, err := tx.Row(p.GetRowId())
	if err == nil && !changedMachine(row) {
		err = tx.ReleaseContent(path.Base(row.GetReportRef())) // An imported row's ends with the sum.
	}
	return 1, errors.Join(err, tx.DeleteExpiring(p))
}
