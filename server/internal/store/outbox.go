package store

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// OutboxReader reads fleet events, and how far they have been delivered.
type OutboxReader interface {
	// Tally returns the account's counts, which start empty.
	Tally() (*storev1.Tally, error)
	// FleetEvents lists fleet events by rising sequence.
	FleetEvents(Page[int64]) ([]*suilv1.FleetEvent, error)
	// LatestFleetEvents lists them by falling sequence.
	LatestFleetEvents(Page[int64]) ([]*suilv1.FleetEvent, error)
	// Silence returns the name of the last silence that was announced for a node.
	Silence(node string) (string, error)
	// Webhook returns the webhook with that id.
	Webhook(id string) (*storev1.Webhook, error)
	// Webhooks returns every webhook, by id.
	Webhooks() ([]*storev1.Webhook, error)
}

// OutboxWriter writes what OutboxReader reads.
type OutboxWriter interface {
	PutTally(*storev1.Tally) error
	PutFleetEvent(*suilv1.FleetEvent) error
	DeleteFleetEvent(sequence int64) error
	PutSilence(node, name string) error
	PutWebhook(*storev1.Webhook) error
	DeleteWebhook(id string) error
}
