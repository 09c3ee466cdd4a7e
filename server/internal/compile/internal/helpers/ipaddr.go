package helpers

import (
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// subject is what Ansible's ipaddr filters are asked about: an address, and the network it is in.
type subject struct {
	netip.Prefix
	// written is the value as the template gave it. A query that selects, such as "private", returns it.
	written   starlark.Value
	hasLength bool
}

func (s subject) isNetworkAddress() bool { return s.Prefix == s.Masked() }

// isHost reports whether the address can be a host's: it is not just the name of its network.
func (s subject) isHost() bool {
	return !s.isNetworkAddress() || s.IsSingleIP() || s.Addr().Is4() && hostBits(s.Prefix) == 1
}

// usable returns the first and last addresses that hosts can have.
func (s subject) usable() (first, last netip.Addr) {
	first, last = s.Masked().Addr(), nth(s.Prefix, big.NewInt(-1))
	if hostBits(s.Prefix) > 1 {
		return first.Next(), last.Prev()
	}
	return first, last
}

func (s subject) canUse(addr netip.Addr) bool {
	first, last := s.usable()
	return !s.IsSingleIP() && addr.Compare(first) >= 0 && addr.Compare(last) <= 0
}

func (s subject) within(networks ...string) bool {
	return slices.ContainsFunc(networks, func(n string) bool { return contains(netip.MustParsePrefix(n), s.Prefix) })
}

func (s subject) isPrivate() bool {
	return s.within("10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16",
		"198.18.0.0/15", "239.0.0.0/8", "fc00::/7", "fe80::/10", "fec0::/10")
}

func (s subject) isPublic() bool {
	addr := s.Addr()
	_, asNetmask := net.IPMask(addr.AsSlice()).Size()
	_, asHostmask := net.IPMask(inverse(addr).AsSlice()).Size()
	alone := subject{Prefix: netip.PrefixFrom(addr, addr.BitLen())}
	return !addr.IsMulticast() && !addr.IsLoopback() && !alone.isPrivate() && asNetmask == 0 && asHostmask == 0
}

func inverse(addr netip.Addr) netip.Addr {
	bytes := addr.AsSlice()
	for i := range bytes {
		bytes[i] ^= 0xFF
	}
	inverted, _ := netip.AddrFromSlice(bytes)
	return inverted
}

// spell joins the parts with spaces.
func spell(parts ...fmt.Stringer) starlark.Value {
	words := make([]string, len(parts))
	for i, part := range parts {
		words[i] = addressText(part)
	}
	return starlark.String(strings.Join(words, " "))
}

func when(holds bool, v starlark.Value) starlark.Value {
	if holds {
		return v
	}
	return starlark.None
}

// selected answers the queries that keep a value or drop it. It returns nil for any other.
func (s subject) selected(query string) starlark.Value {
	switch query {
	case "private":
		return when(s.isPrivate(), s.written)
	case "public":
		return when(s.isPublic(), s.written)
	case "loopback", "lo":
		return when(s.Addr().IsLoopback(), s.written)
	case "link-local":
		return when(s.Addr().IsLinkLocalUnicast(), s.written)
	case "multicast":
		return when(s.within("224.0.0.0/4", "ff00::/8"), s.written)
	case "unicast":
		return when(!s.within("224.0.0.0/4", "ff00::/8"), s.written)
	}
	if outer, ok := readSubject(starlark.String(query), 0); ok && contains(outer.Prefix, s.Prefix) {
		return s.written
	} else if ok {
		return starlark.None
	}
	return nil
}

// ofHost answers the queries about the address. It returns nil for any other.
func (s subject) ofHost(query string) starlark.Value {
	addr := s.Addr()
	switch query {
	case "":
		if s.hasLength {
			return spell(s.Prefix)
		}
		return spell(addr)
	case "bool":
		return starlark.True
	case "address", "ip":
		return when(s.isHost() || addr.Is6(), spell(addr))
	case "cidr":
		return spell(s.Prefix)
	case "host":
		return when(s.isHost(), spell(s.Prefix))
	case "address/prefix", "host/prefix", "hostnet", "gateway", "gw", "router":
		if !s.IsSingleIP() && !s.canUse(addr) {
			return starlark.False
		}
		return spell(s.Prefix)
	case "ip/prefix":
		return when(hostBits(s.Prefix) == 1 || !s.isNetworkAddress(), spell(s.Prefix))
	case "ip_netmask":
		return when(hostBits(s.Prefix) == 1 || !s.isNetworkAddress(), spell(addr, netmask(s.Prefix)))
	case "type":
		if s.isNetworkAddress() && !s.IsSingleIP() {
			return starlark.String("network")
		}
		return starlark.String("address")
	case "version":
		return ipVersion(s.Prefix)
	case "int":
		if s.hasLength {
			return starlark.String(fmt.Sprintf("%s/%d", number(addr), s.Bits()))
		}
		return starlark.MakeBigInt(number(addr))
	case "revdns":
		return starlark.String(reverseName(addr))
	case "wrap":
		return s.wrapped()
	}
	return nil
}

// ofNetwork answers the queries about the network. It returns nil for any other.
func (s subject) ofNetwork(query string) starlark.Value {
	network, mask := s.Masked(), netmask(s.Prefix)
	first, last := s.usable()
	switch query {
	case "net":
		return when(s.isNetworkAddress() && !s.IsSingleIP(), spell(network))
	case "subnet", "network/prefix":
		return spell(network)
	case "network", "network_id":
		return spell(network.Addr())
	case "prefix":
		return cidrPrefix(network)
	case "netmask":
		return spell(mask)
	case "hostmask", "wildcard":
		return spell(inverse(mask))
	case "network_netmask":
		return spell(network.Addr(), mask)
	case "network_wildcard":
		return spell(network.Addr(), inverse(mask))
	case "broadcast":
		return when(hostBits(network) > 1, spell(last.Next()))
	case "size":
		return starlark.MakeBigInt(size(network))
	case "size_usable":
		if s.IsSingleIP() {
			return starlark.MakeInt(0)
		}
		return starlark.MakeBigInt(new(big.Int).Sub(number(last), number(first))).Add(starlark.MakeInt(1))
	case "first_usable":
		return when(!s.IsSingleIP(), spell(first))
	case "last_usable":
		return when(!s.IsSingleIP(), spell(last))
	case "range_usable":
		return when(!s.IsSingleIP(), starlark.String(first.String()+"-"+last.String()))
	case "next_usable":
		return when(s.canUse(s.Addr().Next()), spell(s.Addr().Next()))
	case "previous_usable":
		return when(s.canUse(s.Addr().Prev()), spell(s.Addr().Prev()))
	}
	return nil
}

func (s subject) wrapped() starlark.Value {
	switch {
	case s.Addr().Is4():
		return s.written
	case s.hasLength:
		return starlark.String(fmt.Sprintf("[%s]/%d", addressText(s.Addr()), s.Bits()))
	}
	return starlark.String(ipWrap(addressText(s.Addr())))
}

func reverseName(addr netip.Addr) string {
	labels, zone := strings.Split(addr.String(), "."), ".in-addr.arpa."
	if addr.Is6() {
		labels, zone = strings.Split(fmt.Sprintf("%x", addr.AsSlice()), ""), ".ip6.arpa."
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

func (s subject) answer(query string) (starlark.Value, error) {
	if n, ok := new(big.Int).SetString(query[:min(len(query), 41)], 10); ok {
		if s.IsSingleIP() {
			return s.ofHost(""), nil
		}
		if addr := nth(s.Prefix, n); addr.IsValid() {
			return spell(netip.PrefixFrom(addr, s.Bits())), nil
		}
		return starlark.False, nil
	}
	for _, ask := range []func(string) starlark.Value{s.ofHost, s.ofNetwork, s.selected} {
		if answer := ask(query); answer != nil {
			return answer, nil
		}
	}
	return nil, fmt.Errorf("the query %.30q is not supported", query)
}

// ipFilter is ipaddr, or with a version, ipv4 or ipv6. It gives False for what is not such an
// address. For a list, it gives the answers that are true.
func ipFilter(only int) helper {
	return func(unpack unpacker) (starlark.Value, error) {
		var v starlark.Value
		var query text
		version, pairs := only, []any{"value", &v, "query?", &query}
		if only == 0 {
			pairs = append(pairs, "version??", &version)
		}
		if err := unpack(pairs...); err != nil {
			return nil, err
		}
		ask := func(v starlark.Value) (starlark.Value, error) {
			s, ok := readSubject(v, version)
			if !ok || version != 0 && s.Addr().BitLen() != map[int]int{4: 32, 6: 128}[version] {
				return starlark.False, nil
			}
			return s.answer(string(query))
		}
		list, ok := v.(starlark.Sequence)
		if !ok {
			return ask(v)
		}
		var answers []starlark.Value
		for item := range starlark.Elements(list) {
			if answer, err := ask(item); err != nil {
				return nil, err
			} else if answer.Truth() {
				answers = append(answers, answer)
			}
		}
		return starlark.NewList(answers), nil
	}
}

func wrapAddresses(unpack unpacker) (starlark.Value, error) {
	var v starlark.Value
	if err := unpack("value", &v); err != nil {
		return nil, err
	}
	list, isList := v.(starlark.Sequence)
	if !isList {
		// Ansible tidies a lone address, but not one in a list.
		if s, ok := readSubject(v, 0); ok {
			s.written = s.ofHost("")
			return s.wrapped(), nil
		}
		return v, nil
	}
	var wrapped []starlark.Value
	for item := range starlark.Elements(list) {
		if s, ok := readSubject(item, 0); ok {
			item = s.wrapped()
		}
		wrapped = append(wrapped, item)
	}
	return starlark.NewList(wrapped), nil
}

func ipMath(unpack unpacker) (starlark.Value, error) {
	var v starlark.Value
	var amount starlark.Int
	if err := unpack("value", &v, "amount", &amount); err != nil {
		return nil, err
	}
	// Without a length, Ansible reads a short address by other rules, so only a full one is taken.
	var n network
	if s, ok := readSubject(v, 0); ok && s.hasLength {
		n.Prefix = s.Prefix
	} else if err := n.Unpack(v); err != nil {
		return nil, err
	}
	if sum := plus(n.Addr(), amount.BigInt()); sum.IsValid() {
		return spell(sum), nil
	}
	return nil, errors.New("the result is not an address")
}

func nthHost(unpack unpacker) (starlark.Value, error) {
	var v starlark.Value
	var query text
	if err := unpack("value", &v, "query", &query); err != nil {
		return nil, err
	}
	s, isNetwork := readSubject(v, 0)
	if n, ok := new(big.Int).SetString(string(query[:min(len(query), 41)]), 10); ok && isNetwork && nth(s.Prefix, n).IsValid() {
		return spell(nth(s.Prefix, n)), nil
	}
	return starlark.False, nil
}
