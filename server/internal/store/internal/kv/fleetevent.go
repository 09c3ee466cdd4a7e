package kv

import (
	"math"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	counters    table = "tally"       // singleton
	fleetEvents table = "fleet event" // sequence
	silences    table = "silence"     // node
	webhooks    table = "webhook"     // id
)

func (t *Tx) Counters() (*storev1.Counters, error) {
	return decode[storev1.Counters](t.peek(counters, key(singleton)))
}

func (t *Tx) PutCounters(c *storev1.Counters) error {
	return t.put(counters, key(singleton), c)
}

func (t *Tx) FleetEvents(page store.Page[int64]) ([]*suilv1.FleetEvent, error) {
	return list[suilv1.FleetEvent](t.ascending(fleetEvents, nil, key{}.number(page.After)), page.Limit)
}

func (t *Tx) LatestFleetEvents(page store.Page[int64]) ([]*suilv1.FleetEvent, error) {
	var before key
	if page.After != 0 {
		before = key{}.number(page.After)
	}
	return list[suilv1.FleetEvent](t.descending(fleetEvents, nil, before), page.Limit)
}

func (t *Tx) PutFleetEvent(event *suilv1.FleetEvent) error {
	return t.put(fleetEvents, key{}.number(event.GetSequence()), event)
}

func (t *Tx) DeleteFleetEvent(sequence int64) error {
	return t.delete(fleetEvents, key{}.number(sequence))
}

func (t *Tx) Silence(node string) (string, error) {
	return t.getString(silences, key(node))
}

func (t *Tx) PutSilence(node, name string) error {
	return t.putBytes(silences, key(node), []byte(name))
}

func (t *Tx) Webhook(id string) (*storev1.Webhook, error) {
	return get[storev1.Webhook](t, webhooks, key(id))
}

func (t *Tx) Webhooks() ([]*storev1.Webhook, error) {
	return list[storev1.Webhook](t.ascending(webhooks, nil, nil), math.MaxInt)
}

func (t *Tx) PutWebhook(webhook *storev1.Webhook) error {
	return t.put(webhooks, key(webhook.GetId()), webhook)
}

func (t *Tx) DeleteWebhook(id string) error {
	return t.delete(webhooks, key(id))
}
