// Package machine holds the rules of the one record that Suil keeps of each machine:
// its identity, its hold, its pauses, what is owed to it, and what Suil manages there.
//
// The record is found by the node's name, but a name can come to mean another machine.
// So the record says which machine it is about, and [Meet] drops what does not carry over.
package machine

import (
	"errors"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/ledger/events"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/store"
)

// Tx is the part of a transaction that changing a record needs.
type Tx interface {
	store.MachineTx
	store.ContentTx
	store.ClaimTx
	events.Tx
}

// Get returns a node's record, which is empty if nothing is known of it.
func Get(r store.MachineReader, node string) (*storev1.Machine, error) {
	m, err := r.Machine(node)
	if errors.Is(err, store.ErrNotFound) {
		return &storev1.Machine{Node: node}, nil
	}
	return m, err
}

// All returns every record, by name.
func All(r store.MachineReader) ([]*storev1.Machine, error) {
	return r.Machines(store.Page[string]{Limit: math.MaxInt})
}

// Update lets change edit a node's record, and stores the record if it did.
func Update(tx store.MachineTx, node string, change func(*storev1.Machine) error) error {
	m, err := Get(tx, node)
	if err != nil {
		return err
	}
	return Edit(tx, m, change)
}

// Edit is [Update] for a record that this transaction has read.
func Edit(tx store.MachineTx, m *storev1.Machine, change func(*storev1.Machine) error) error {
	before := proto.CloneOf(m)
	if err := change(m); err != nil || proto.Equal(before, m) {
		return err
	}
	return tx.PutMachine(m)
}

// Seen is what a login saw of a machine.
type Seen struct {
	// HostKey is the key that the machine presented, or empty on the local transport.
	HostKey string
	Facts   *suilv1.Facts
}

// Identity returns the identity to record.
func (s Seen) Identity() *storev1.Identity {
	return &storev1.Identity{HostKey: s.HostKey, MachineId: s.Facts.GetMachineId()}
}

// Is reports whether this is the machine with that identity. Both parts must match, since
// clones of one image often share one of them.
func (s Seen) Is(id *storev1.Identity) bool { return s.hasKey(id) && s.hasID(id) }

// hasKey also accepts a key of another type than the one presented, since the client chooses the type.
func (s Seen) hasKey(id *storev1.Identity) bool {
	return s.HostKey == id.GetHostKey() || slices.Contains(s.Facts.GetSshHostKeys(), id.GetHostKey())
}

func (s Seen) hasID(id *storev1.Identity) bool { return s.Facts.GetMachineId() == id.GetMachineId() }

// Resources returns what Suil manages on the machine that was seen. If the record is of
// another machine, it is nothing. If only half the identity matches, as after a new host key,
// the resources are kept but none counts as created by Suil. Sensitive paths always stay.
func Resources(r store.ContentReader, m *storev1.Machine, seen Seen) (*storev1.MachineResources, error) {
	resources, err := recorded(r, m)
	if err != nil {
		return nil, err
	}
	switch id := m.GetIdentity(); {
	case id == nil || seen.Is(id):
	case seen.hasKey(id) || seen.hasID(id):
		for _, resource := range resources.GetResources() {
			kind.Disclaim(resource)
		}
	default:
		resources.Resources, resources.EditedPaths = nil, nil
	}
	return resources, nil
}

// recorded returns the resources in a record, whichever machine it is about.
func recorded(r store.ContentReader, m *storev1.Machine) (*storev1.MachineResources, error) {
	resources := &storev1.MachineResources{}
	if m.GetResources() == "" {
		return resources, nil
	}
	if err := store.Decode(r, m.GetResources(), resources); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(resources.GetResources(), func(a *kind.Applied) bool { return a.GetLasting() || a.GetOwner() != "" }) {
		return resources, nil
	}

	// Formats 1 and 2 knew a resource by little more than its id, but the hold may tell more. The next apply stores traces.
	var held suilv1.Catalog
	_, err := store.Optional(0, store.Decode(r, m.GetHold().GetCompiled().GetCatalog(), &held))
	attributes := make(map[kind.ID][]*suilv1.Entry)
	for _, resource := range held.GetResources() {
		attributes[kind.IDOf(resource.GetId())] = resource.GetAttributes()
	}
	older := resources.GetResources()
	resources.Resources = nil
	for _, a := range older {
		if id := kind.IDOf(a.GetId()); a.GetOwner() != "" {
			resources.Resources = append(resources.Resources, kind.MarkedKeys(id.Name, a.GetOwner()))
		} else {
			resources.Resources = append(resources.Resources, kind.Recall(id, a.GetCreated(), attributes[id])...)
		}
	}
	return resources, err
}

// SetResources replaces what Suil manages on a machine.
func SetResources(tx store.ContentTx, m *storev1.Machine, resources *storev1.MachineResources) error {
	sum, err := store.PutMessage(tx, resources)
	err = errors.Join(err, release(tx, m.GetResources()))
	m.Resources = sum
	return err
}

// Meet makes the record that of the machine that an apply has reached. If it was of
// another, that one's hold is dropped. What is owed stays: a restart too many is
// harmless, and the name may yet lead back to the first machine.
func Meet(tx store.ContentTx, m *storev1.Machine, seen Seen) error {
	if m.GetIdentity() != nil && seen.Is(m.GetIdentity()) {
		return nil
	}
	if m.GetIdentity() != nil {
		resources, err := Resources(tx, m, seen)
		if err != nil {
			return err
		}
		if err := errors.Join(SetResources(tx, m, resources), SetHold(tx, m, nil)); err != nil {
			return err
		}
	}
	m.Identity = seen.Identity()
	return nil
}

func release(tx store.ContentTx, sums ...string) (err error) {
	for _, sum := range sums {
		if sum != "" {
			err = errors.Join(err, tx.ReleaseContent(sum))
		}
	}
	return err
}
