package store

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// NodeReader reads what is known of each node between runs.
type NodeReader interface {
	// Facts returns a node's last known facts.
	Facts(node string) (*suilv1.Facts, error)
	// FactsOf returns those of the nodes that have any, by name.
	FactsOf(nodes []string) (map[string]*suilv1.Facts, error)
	// AllFacts returns every node's last known facts, by name.
	AllFacts() (map[string]*suilv1.Facts, error)
	// Memory returns what a node's next run must know of the last, as JSON.
	Memory(node string) ([]byte, error)
	// Standing returns where applies have left a node.
	Standing(node string) (*storev1.Standing, error)
	// Standings returns that for several nodes, by name.
	Standings(nodes []string) (map[string]*storev1.Standing, error)
	// HostKey returns the SSH host key that was accepted for an address.
	HostKey(address string) (string, error)
}

// NodeTx also writes it.
type NodeTx interface {
	NodeReader
	PutFacts(node string, facts *suilv1.Facts) error
	PutMemory(node string, memory []byte) error
	PutStanding(node string, standing *storev1.Standing) error
	PutHostKey(address, key string) error
}
