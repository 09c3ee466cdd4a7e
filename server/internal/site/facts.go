package site

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Facts gives lookups the facts that each node last reported. It is called concurrently, and
// returns nil for a node that was never seen.
type Facts interface {
	Facts(node string) *suilv1.Facts
}

// FactsMap holds facts by the node's name.
type FactsMap map[string]*suilv1.Facts

// Facts implements [Facts].
func (m FactsMap) Facts(node string) *suilv1.Facts { return m[node] }

// checkFactPath refuses a path, given without "facts.", that no node could have.
func checkFactPath(pos problem.Pos, path string) error {
	known := []string{"hostname", "ssh_host_keys", "network", "network.ipv4", "network.ipv6", "network.interfaces"}
	if slices.Contains(known, path) || strings.HasPrefix(path, "network.interfaces.") {
		return nil
	}
	return problem.Errorf(pos, "a lookup cannot read the fact %q", path).
		Hint("it can read facts.%s", strings.Join(known, ", facts.")).Suggest(path, known)
}

// standInFacts makes up facts for a node that was never seen, with addresses that are reserved
// for documentation and a dummy host key.
func standInFacts(n *Node) *suilv1.Facts {
	return &suilv1.Facts{
		Hostname:    n.Name,
		Network:     &suilv1.Network{Ipv4: "192.0.2.1", Ipv6: "2001:db8::1"},
		SshHostKeys: []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43)},
	}
}

// fact returns the node's fact at a path that [checkFactPath] accepts.
//
// One node's facts end up in the config of others, so each is parsed and printed again. A node
// can report a false address, but cannot inject other text.
func (s *source) fact(path string) *yamltree.Value {
	root, rest, _ := strings.Cut(path, ".")
	switch root {
	case "hostname":
		return s.checked("hostname", s.facts.GetHostname(), cleanName)
	case "ssh_host_keys":
		return s.checkedList("SSH host key", s.facts.GetSshHostKeys(), cleanHostKey)
	}
	network := s.facts.GetNetwork()
	var interfaces []*yamltree.Value
	if rest != "ipv4" && rest != "ipv6" {
		interfaces = s.interfaces(network.GetInterfaces())
	}
	return s.object([]yamltree.Entry{
		{Key: "ipv4", Value: s.checked("IPv4 address", network.GetIpv4(), cleanAddress(netip.Addr.Is4))},
		{Key: "ipv6", Value: s.checked("IPv6 address", network.GetIpv6(), cleanAddress(netip.Addr.Is6))},
		{Key: "interfaces", Value: yamltree.NewList(s.node.Pos, interfaces)},
	}).At(rest)
}

func (s *source) interfaces(reported []*suilv1.NetworkInterface) []*yamltree.Value {
	var interfaces []*yamltree.Value
	for _, i := range reported {
		if name := s.checked("interface name", i.GetName(), cleanName); name != nil {
			interfaces = append(interfaces, s.object([]yamltree.Entry{
				{Key: "name", Value: name},
				{Key: "mac", Value: s.checked("hardware address", i.GetMac(), cleanMAC)},
				{Key: "mtu", Value: &yamltree.Value{Kind: yamltree.Scalar, Pos: s.node.Pos, Text: strconv.Itoa(int(i.GetMtu()))}},
				{Key: "up", Value: &yamltree.Value{Kind: yamltree.Scalar, Pos: s.node.Pos, Text: strconv.FormatBool(i.GetUp())}},
				{Key: "addresses", Value: s.checkedList("address", i.GetAddresses(), cleanPrefix)},
			}))
		}
	}
	return interfaces
}

// object returns a map of the entries that have a value.
func (s *source) object(entries []yamltree.Entry) *yamltree.Value {
	for i := range entries {
		entries[i].Pos = s.node.Pos
	}
	return yamltree.NewMap(s.node.Pos, slices.DeleteFunc(entries, func(e yamltree.Entry) bool { return e.Value == nil }))
}

// checked returns a fact as clean prints it. An invalid fact is left out with a warning, so
// that one node cannot stop the others from compiling.
func (s *source) checked(what, fact string, clean func(string) (string, bool)) *yamltree.Value {
	if fact == "" {
		return nil
	}
	text, ok := clean(fact)
	if !ok {
		s.problems = append(s.problems, problem.Warnf(s.node.Pos, "lookups leave out an invalid %s that %s reported", what, s.node.Name))
		return nil
	}
	return yamltree.NewText(s.node.Pos, text)
}

func (s *source) checkedList(what string, facts []string, clean func(string) (string, bool)) *yamltree.Value {
	var items []*yamltree.Value
	for _, fact := range facts {
		items = append(items, s.checked(what, fact, clean).AsList()...)
	}
	return yamltree.NewList(s.node.Pos, items)
}

func cleanName(name string) (string, bool) { return name, validName(name, "") }

func cleanAddress(ofVersion func(netip.Addr) bool) func(string) (string, bool) {
	return func(text string) (string, bool) {
		addr, err := netip.ParseAddr(text)
		return addr.String(), err == nil && ofVersion(addr) && addr.Zone() == ""
	}
}

func cleanPrefix(text string) (string, bool) {
	prefix, err := netip.ParsePrefix(text)
	return prefix.String(), err == nil
}

func cleanMAC(text string) (string, bool) {
	mac, err := net.ParseMAC(text)
	return mac.String(), err == nil
}

func cleanHostKey(line string) (string, bool) {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return "", false
	}
	clean := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
	return clean, clean == strings.TrimSpace(line)
}
