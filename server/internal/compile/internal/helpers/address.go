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

func cidrNetmask(p netip.Prefix) starlark.String {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(p.Bits(), p.Addr().BitLen()))
	return starlark.String(mask.String())
}

// cidrHost gives a network's nth address. A negative n counts from the end.
func cidrHost(unpack unpacker) (starlark.Value, error) {
	var p network
	var n starlark.Int
	if err := unpack("network", &p, "n", &n); err != nil {
		return nil, err
	}
	size := new(big.Int).Lsh(big.NewInt(1), uint(p.Addr().BitLen()-p.Bits()))
	offset := n.BigInt()
	if offset.Sign() < 0 {
		offset.Add(offset, size)
	}
	if offset.Sign() < 0 || offset.Cmp(size) >= 0 {
		return nil, fmt.Errorf("%s has no address number %s", p.Prefix, n)
	}
	base := p.Masked().Addr().AsSlice()
	host, _ := netip.AddrFromSlice(offset.Add(offset, new(big.Int).SetBytes(base)).FillBytes(base))
	return starlark.String(host.String()), nil
}

func cidrContains(unpack unpacker) (starlark.Value, error) {
	var outer, inner network
	err := unpack("network", &outer, "address", &inner)
	return starlark.Bool(outer.Contains(inner.Addr()) && inner.Bits() >= outer.Bits()), err
}
