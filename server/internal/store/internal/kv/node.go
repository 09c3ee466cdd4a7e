package kv

import (
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

const (
	machines      table = "machine"            // node
	machinesByDue table = "appointment by due" // time, node -> node
	nodeFacts     table = "facts"              // node
	systems       table = "operating system"   // node
	hostKeys      table = "host key"           // address
)

func (t *Tx) Machine(node string) (*storev1.Machine, error) {
	return get[storev1.Machine](t, machines, key(node))
}

func (t *Tx) MachinesOf(nodes []string) (map[string]*storev1.Machine, error) {
	return byName[storev1.Machine](t.named(machines, nodes))
}

func (t *Tx) Machines(page store.Page[string]) ([]*storev1.Machine, error) {
	return list[storev1.Machine](t.ascending(machines, nil, key{}.after(page.After)), page.Limit)
}

func (t *Tx) DueMachines(now time.Time, limit int) ([]*storev1.Machine, error) {
	index := t.tables.Scan(string(machinesByDue), nil, key{}.number(now.UnixMicro()+1), false)
	return list[storev1.Machine](t.through(index, machines), limit)
}

func (t *Tx) PutMachine(m *storev1.Machine) error {
	stored, err := store.Optional(t.Machine(m.GetNode()))
	if stored.GetAppointment() != nil {
		err = t.delete(machinesByDue, dueKey(stored))
	}
	if err == nil && m.GetAppointment() != nil {
		err = t.putBytes(machinesByDue, dueKey(m), key(m.GetNode()))
	}
	return errors.Join(err, t.indexPlacement(stored, m), t.put(machines, key(m.GetNode()), m))
}

func dueKey(m *storev1.Machine) key {
	return key{}.number(m.GetAppointment().GetDue().AsTime().UnixMicro()).last(m.GetNode())
}

func (t *Tx) Facts(node string) (*suilv1.Facts, error) {
	return get[suilv1.Facts](t, nodeFacts, key(node))
}

func (t *Tx) FactsOf(nodes []string) (map[string]*suilv1.Facts, error) {
	return byName[suilv1.Facts](t.named(nodeFacts, nodes))
}

func (t *Tx) SystemsOf(nodes []string) (map[string]*suilv1.OperatingSystem, error) {
	return byName[suilv1.OperatingSystem](t.named(systems, nodes))
}

func (t *Tx) AllFacts() (map[string]*suilv1.Facts, error) {
	return byName[suilv1.Facts](t.ascending(nodeFacts, nil, nil))
}

func (t *Tx) PutFacts(node string, facts *suilv1.Facts) error {
	return errors.Join(t.put(nodeFacts, key(node), facts), t.putSystem(node, facts.GetOs()))
}

// putSystem writes only if the system has changed, which it seldom has.
func (t *Tx) putSystem(node string, system *suilv1.OperatingSystem) error {
	stored, err := store.Optional(get[suilv1.OperatingSystem](t, systems, key(node)))
	switch {
	case err != nil || proto.Equal(stored, system):
		return err
	case system == nil:
		return t.delete(systems, key(node))
	}
	return t.put(systems, key(node), system)
}

func (t *Tx) HostKey(address string) (string, error) {
	return t.getString(hostKeys, key(address))
}

func (t *Tx) PutHostKey(address, hostKey string) error {
	return t.putBytes(hostKeys, key(address), []byte(hostKey))
}
