package helpers

import (
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"strings"

	"go.starlark.net/starlark"
)

// network is an argument that is an address, with a prefix length or without.
type network struct{ netip.Prefix }

func (n *network) Unpack(v starlark.Value) error {
	s, _ := starlark.AsString(v)
	if addr, err := netip.ParseAddr(s); err == nil && addr.Zone() == "" {
		n.Prefix = netip.PrefixFrom(addr, addr.BitLen())
		return nil
	}
	var err error
	if n.Prefix, err = netip.ParsePrefix(s); err != nil {
		return fmt.Errorf("%.60s is not an IP address or network", v)
	}
	return nil
}

// onNetwork makes a helper of a function of one address or network.
func onNetwork[T starlark.Value](f func(netip.Prefix) T) helper {
	return func(unpack unpacker) (starlark.Value, error) {
		var n network
		err := unpack("address", &n)
		return f(n.Prefix), err
	}
}

func isAddress(unpack unpacker, withPrefix bool) (starlark.Value, error) {
	var v starlark.Value
	if err := unpack("value", &v); err != nil {
		return nil, err
	}
	s, _ := starlark.AsString(v)
	return starlark.Bool(new(network).Unpack(v) == nil && strings.Contains(s, "/") == withPrefix), nil
}

func isIP(unpack unpacker) (starlark.Value, error)   { return isAddress(unpack, false) }
func isCIDR(unpack unpacker) (starlark.Value, error) { return isAddress(unpack, true) }

func ipVersion(p netip.Prefix) starlark.Int {
	if p.Addr().Is4() {
		return starlark.MakeInt(4)
	}
	return starlark.MakeInt(6)
}

func ipAddress(p netip.Prefix) starlark.String   { return starlark.String(p.Addr().String()) }
func cidrNetwork(p netip.Prefix) starlark.String { return starlark.String(p.Masked().String()) }
func cidrPrefix(p netip.Prefix) starlark.Int     { return starlark.MakeInt(p.Bits()) }

// ipWrap puts an IPv6 address in brackets, as it must be before a port.
func ipWrap(s string) string {
	if addr, _ := netip.ParseAddr(s); addr.Is6() {
		return "[" + s + "]"
	}
	return s
}

func cidrNetmask(p netip.Prefix) starlark.String { return starlark.String(netmask(p).String()) }

// cidrHost gives a network's nth address. A negative n counts from the end.
func cidrHost(unpack unpacker) (starlark.Value, error) {
	var p network
	var n starlark.Int
	if err := unpack("network", &p, "n", &n); err != nil {
		return nil, err
	}
	if host := nth(p.Prefix, n.BigInt()); host.IsValid() {
		return starlark.String(host.String()), nil
	}
	return nil, fmt.Errorf("%s has no address number %s", p.Prefix, n)
}

func cidrContains(unpack unpacker) (starlark.Value, error) {
	var outer, inner network
	err := unpack("network", &outer, "address", &inner)
	return starlark.Bool(contains(outer.Prefix, inner.Prefix)), err
}

func contains(outer, inner netip.Prefix) bool {
	return outer.Contains(inner.Addr()) && inner.Bits() >= outer.Bits()
}

func netmask(p netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(p.Bits(), p.Addr().BitLen()))
	return mask
}

func hostBits(p netip.Prefix) int     { return p.Addr().BitLen() - p.Bits() }
func size(p netip.Prefix) *big.Int    { return new(big.Int).SetBit(new(big.Int), hostBits(p), 1) }
func number(addr netip.Addr) *big.Int { return new(big.Int).SetBytes(addr.AsSlice()) }

// plus returns the address n places on, which is not valid if there is none.
func plus(addr netip.Addr, n *big.Int) netip.Addr {
	sum := new(big.Int).Add(number(addr), n)
	if sum.Sign() < 0 || sum.BitLen() > addr.BitLen() {
		return netip.Addr{}
	}
	moved, _ := netip.AddrFromSlice(sum.FillBytes(addr.AsSlice()))
	return moved
}

// nth returns an address of the network, which is not valid if there is none. A negative n counts from the end.
func nth(p netip.Prefix, n *big.Int) netip.Addr {
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, size(p))
	}
	if addr := plus(p.Masked().Addr(), n); p.Contains(addr) {
		return addr
	}
	return netip.Addr{}
}
