package store

import (
	"time"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// MachineReader reads the one record that is kept of each machine.
type MachineReader interface {
	Machine(node string) (*storev1.Machine, error)
	// MachinesOf returns the records that exist for these nodes, by name.
	MachinesOf(nodes []string) (map[string]*storev1.Machine, error)
	// Machines lists the records by name.
	Machines(Page[string]) ([]*storev1.Machine, error)
	// DueMachines returns up to limit of those whose appointment is due by now, earliest first.
	DueMachines(now time.Time, limit int) ([]*storev1.Machine, error)
}

// MachineTx also writes it.
type MachineTx interface {
	MachineReader
	PutMachine(*storev1.Machine) error
}

// NodeReader reads what nodes have said of themselves.
type NodeReader interface {
	// Facts returns a node's last known facts.
	Facts(node string) (*suilv1.Facts, error)
	// FactsOf returns those of the nodes that have any, by name.
	FactsOf(nodes []string) (map[string]*suilv1.Facts, error)
	// SystemsOf is FactsOf for the operating system alone, which is far less to read.
	SystemsOf(nodes []string) (map[string]*suilv1.OperatingSystem, error)
	// AllFacts returns every node's last known facts, by name.
	AllFacts() (map[string]*suilv1.Facts, error)
	// PackageListsOf returns the lists that exist for these nodes, by name.
	PackageListsOf(nodes []string) (map[string]*storev1.PackageList, error)
	// PackageShards returns the shard that has each sum.
	PackageShards(sums [][]byte) ([]*storev1.PackageShard, error)
	// HostKey returns the SSH host key that was accepted for an address.
	HostKey(address string) (string, error)
}

// NodeTx also writes it.
type NodeTx interface {
	NodeReader
	PutFacts(node string, facts *suilv1.Facts) error
	// PutPackageList stores a list with its shards, which are in the order of its sums. They
	// may be nil if the sums are those of the stored list. A shard stays while a list has it.
	PutPackageList(node string, list *storev1.PackageList, shards []*storev1.PackageShard) error
	DeletePackageList(node string) error
	PutHostKey(address, key string) error
}
