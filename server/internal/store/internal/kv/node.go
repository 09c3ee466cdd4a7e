package kv

import (
	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

const (
	nodeFacts table = "facts"    // node
	memories  table = "memory"   // node
	standings table = "standing" // node
	hostKeys  table = "host key" // address
)

func (t *Tx) Facts(node string) (*suilv1.Facts, error) {
	return get[suilv1.Facts](t, nodeFacts, key(node))
}

func (t *Tx) FactsOf(nodes []string) (map[string]*suilv1.Facts, error) {
	return byName[suilv1.Facts](t.named(nodeFacts, nodes))
}

func (t *Tx) AllFacts() (map[string]*suilv1.Facts, error) {
	return byName[suilv1.Facts](t.ascending(nodeFacts, nil, nil))
}

func (t *Tx) PutFacts(node string, facts *suilv1.Facts) error {
	return t.put(nodeFacts, key(node), facts)
}

func (t *Tx) Memory(node string) ([]byte, error) {
	return t.getBytes(memories, key(node))
}

func (t *Tx) PutMemory(node string, memory []byte) error {
	return t.putBytes(memories, key(node), memory)
}

func (t *Tx) Standing(node string) (*storev1.Standing, error) {
	return get[storev1.Standing](t, standings, key(node))
}

func (t *Tx) PutStanding(node string, standing *storev1.Standing) error {
	return t.put(standings, key(node), standing)
}

func (t *Tx) HostKey(address string) (string, error) {
	return t.getString(hostKeys, key(address))
}

func (t *Tx) PutHostKey(address, hostKey string) error {
	return t.putBytes(hostKeys, key(address), []byte(hostKey))
}

func (t *Tx) Standings(nodes []string) (map[string]*storev1.Standing, error) {
	return byName[storev1.Standing](t.named(standings, nodes))
}
