package helpers

import (
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"regexp"
	"strings"

	"go.starlark.net/starlark"
)

// readSubject reads an address as Ansible does. It may be given by its number, which is taken as
// IPv4 if it fits and version is not 6. A prefix length, a netmask or a hostmask may follow.
func readSubject(v starlark.Value, version int) (subject, bool) {
	var written text
	if written.Unpack(v) != nil || !v.Truth() || v.Type() == "float" {
		return subject{}, false
	}
	address, length, hasLength := strings.Cut(string(written), "/")
	isNumber := strings.Trim(string(written), "0123456789") == ""
	if p := withLength(readAddress(address), length, hasLength); p.IsValid() && !isNumber {
		return subject{p, v, hasLength}, true
	}
	n := readInteger(address)
	if n == nil || hasLength && readInteger(length) == nil {
		return subject{}, false
	}
	p := withLength(plus(netip.IPv4Unspecified(), n), length, hasLength)
	if !p.IsValid() || isNumber && version == 6 {
		p = withLength(plus(netip.IPv6Unspecified(), n), length, hasLength)
	}
	return subject{p, spell(p), hasLength}, p.IsValid()
}

// readAddress also reads an IPv4 address whose last parts are left out, or whose parts have leading zeros.
func readAddress(s string) netip.Addr {
	if addr, err := netip.ParseAddr(s); err == nil && addr.Zone() == "" {
		return addr
	}
	var octets [4]byte
	for i, part := range strings.SplitN(s, ".", len(octets)) {
		n := readInteger(part)
		if n == nil || n.Sign() < 0 || n.BitLen() > 8 {
			return netip.Addr{}
		}
		octets[i] = byte(n.Uint64())
	}
	return netip.AddrFrom4(octets)
}

var pythonInteger = regexp.MustCompile(`^[-+]?\d+(?:_\d+)*$`)

// readInteger is Python's int, for numbers of an address's size. It returns nil for anything else.
func readInteger(s string) *big.Int {
	if s = strings.TrimSpace(s); len(s) > 100 || !pythonInteger.MatchString(s) {
		return nil
	}
	n, _ := new(big.Int).SetString(strings.ReplaceAll(s, "_", ""), 10)
	return n
}

// withLength gives a prefix that is not valid if the length does not suit the address.
func withLength(addr netip.Addr, length string, given bool) netip.Prefix {
	if !given {
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	if n := readInteger(length); n != nil && n.BitLen() <= 8 {
		return netip.PrefixFrom(addr, int(n.Int64()))
	}
	if mask, err := netip.ParseAddr(length); err == nil {
		for _, m := range []netip.Addr{mask, inverse(mask)} {
			if ones, bits := net.IPMask(m.AsSlice()).Size(); bits == addr.BitLen() {
				return netip.PrefixFrom(addr, ones)
			}
		}
	}
	return netip.Prefix{}
}

// addressText writes an address or a prefix as Ansible does, which ends some IPv6 addresses with an IPv4 one.
func addressText(v fmt.Stringer) string {
	switch v := v.(type) {
	case netip.Prefix:
		return fmt.Sprintf("%s/%d", addressText(v.Addr()), v.Bits())
	case netip.Addr:
		if bits := number(v).BitLen(); v.Is6() && bits > 16 && bits <= 32 {
			return "::" + plus(netip.IPv4Unspecified(), number(v)).String()
		}
	}
	return v.String()
}
