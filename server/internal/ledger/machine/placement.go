package machine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/store"
)

// A revision says what labels a node has, and whoever pushes one can say anything. So a record keeps
// the labels that its machine was applied with, and can be found by that machine's address and identity.

// Node is what a revision says of a node. One that the revision lacks has only a name.
type Node struct {
	Name    string
	Labels  map[string]string
	Address string
}

// NodeOf returns a node of a site as a Node.
func NodeOf(n *site.Node) Node {
	const sshPort = 22
	d := n.Deployment
	address := net.JoinHostPort(strings.ToLower(d.SSHHost), strconv.Itoa(cmp.Or(d.SSHPort, sshPort)))
	switch {
	case d.Transport == site.TransportLocal:
		address = string(d.Transport)
	case d.SSHProxyJump != "":
		address += " via " + d.SSHProxyJump
	}
	return Node{Name: n.Name, Labels: n.Labels, Address: address}
}

// NodesOf is [NodeOf] for each node.
func NodesOf(nodes []*site.Node) []Node {
	all := make([]Node, len(nodes))
	for i, n := range nodes {
		all[i] = NodeOf(n)
	}
	return all
}

// Labels returns every set of labels that counts for a node: its own, those in its record, and those
// of other nodes whose machine it reaches, unless it has been applied to that machine itself.
func Labels(r store.PlacementReader, m *storev1.Machine, n Node) ([]map[string]string, error) {
	labels := []map[string]string{n.Labels, m.GetPlacement().GetLabels()}
	var marks []string
	if own := m.GetPlacement(); n.Address != "" && (!own.GetApplied() || own.GetAddress() != n.Address) {
		marks = append(marks, n.Address)
	}
	if seen := m.GetSighting(); seen != nil && seen.GetAddress() == n.Address {
		marks = append(marks, seen.GetIdentity())
	}
	for _, mark := range marks {
		others, err := othersAt(r, mark, n.Name)
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			labels = append(labels, other.GetPlacement().GetLabels())
		}
	}
	return labels, nil
}

// othersAt returns the records, but for a node's own, that have an address or an identity.
func othersAt(r store.PlacementReader, mark, node string) ([]*storev1.Machine, error) {
	applied, appliedErr := r.AppliedAt(mark)
	retired, retiredErr := r.RetiredAt(mark)
	others := slices.DeleteFunc(append(applied, retired...), func(m *storev1.Machine) bool { return m.GetNode() == node })
	return others, errors.Join(appliedErr, retiredErr)
}

// Recognize returns the sighting to record if a login has led a node to the machine of another, whom it also names.
func Recognize(r store.PlacementReader, m *storev1.Machine, n Node, seen Seen) (_ *storev1.Sighting, other string, _ error) {
	var marks []string
	for _, key := range append([]string{seen.HostKey}, seen.Facts.GetSshHostKeys()...) {
		if mark := markOf(&storev1.Identity{HostKey: key, MachineId: seen.Facts.GetMachineId()}); mark != "" {
			marks = append(marks, mark)
		}
	}
	if slices.Contains(marks, m.GetPlacement().GetIdentity()) {
		return nil, "", nil
	}
	for _, mark := range marks {
		if others, err := othersAt(r, mark, n.Name); err != nil {
			return nil, "", err
		} else if len(others) > 0 {
			return &storev1.Sighting{Address: n.Address, Identity: mark}, others[0].GetNode(), nil
		}
	}
	return nil, "", nil
}

// markOf returns an identity as a placement has it. It is empty if the identity tells nothing.
func markOf(id *storev1.Identity) string {
	if id.GetHostKey() == "" && id.GetMachineId() == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(id.GetHostKey() + "\n" + id.GetMachineId()))
	return hex.EncodeToString(sum[:16])
}

// Expect places a machine by the current revision, unless an apply has placed it.
func Expect(m *storev1.Machine, n Node) {
	switch placed := m.GetPlacement(); {
	case placed == nil && (m.GetHold() != nil || m.GetLastApply().GetRunId() != ""): // An older format had no placements.
		m.Placement = &storev1.Placement{Labels: n.Labels, Address: n.Address, Identity: markOf(m.GetIdentity()), Applied: true}
	case !placed.GetApplied():
		m.Placement = &storev1.Placement{Labels: n.Labels, Address: n.Address}
	}
}

// PlaceTx is the part of a transaction that placing a machine needs.
type PlaceTx interface {
	store.MachineTx
	store.PlacementReader
}

// Place records the labels and the address that an apply has used for a machine. The apply has
// met the rules of the nodes that the machine was before, so those that have left the site cease to count.
func Place(tx PlaceTx, m *storev1.Machine, n Node, seen Seen) error {
	old := m.GetPlacement()
	m.Placement, m.Sighting = &storev1.Placement{Labels: n.Labels, Address: n.Address, Identity: markOf(seen.Identity()), Applied: true}, nil
	if old.GetApplied() && old.GetAddress() == n.Address && old.GetIdentity() == m.GetPlacement().GetIdentity() {
		return nil
	}
	for _, mark := range []string{n.Address, m.GetPlacement().GetIdentity()} {
		former, err := tx.RetiredAt(mark)
		for _, other := range former {
			// One that only had the address may live on at another.
			if placed := other.GetPlacement(); other.GetNode() != n.Name {
				if placed.GetAddress() == mark {
					placed.Address = ""
				} else {
					placed.Address, placed.Identity = "", ""
				}
				err = errors.Join(err, tx.PutMachine(other))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
