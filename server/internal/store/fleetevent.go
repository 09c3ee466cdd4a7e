package store

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// FleetEventReader reads the events that webhooks receive.
type FleetEventReader interface {
	// Counters returns how many events and rows there have ever been. They start empty.
	Counters() (*storev1.Counters, error)
	// FleetEvents lists fleet events by rising sequence.
	FleetEvents(Page[int64]) ([]*suilv1.FleetEvent, error)
	// LatestFleetEvents lists them by falling sequence.
	LatestFleetEvents(Page[int64]) ([]*suilv1.FleetEvent, error)
	// Silence returns the name of the last silence that was announced for a node.
	Silence(node string) (string, error)
}

// FleetEventTx also writes them.
type FleetEventTx interface {
	FleetEventReader
	PutCounters(*storev1.Counters) error
	PutFleetEvent(*suilv1.FleetEvent) error
	DeleteFleetEvent(sequence int64) error
	PutSilence(node, name string) error
}

// WebhookReader reads how far delivery to each webhook has come.
type WebhookReader interface {
	Webhook(id string) (*storev1.Webhook, error)
	// Webhooks returns every webhook, by id.
	Webhooks() ([]*storev1.Webhook, error)
}

// WebhookTx also writes that.
type WebhookTx interface {
	WebhookReader
	PutWebhook(*storev1.Webhook) error
	DeleteWebhook(id string) error
}
