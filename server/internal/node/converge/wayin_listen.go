package converge

import (
	"net/netip"
	"slices"
	"strings"
)

// listensAt reports whether an sshd with these settings, and in this sandbox, may be reached at server.
// If systemd holds any sockets for it, only those count. Without settings it would not start, which is another fault.
func listensAt(server netip.AddrPort, settings, sockets, sandbox []string) bool {
	if len(settings) == 0 {
		return true
	}
	if len(sockets) > 0 {
		return slices.ContainsFunc(firstWords(sockets), func(at string) bool { return accepts(at, server, true) })
	}
	var addresses []string
	for _, line := range settings {
		if name, value, _ := strings.Cut(line, " "); strings.EqualFold(name, "listenaddress") {
			addresses = append(addresses, value)
		}
	}
	listens := len(addresses) == 0 || slices.ContainsFunc(firstWords(addresses), func(at string) bool { return accepts(at, server, false) })
	return listens && allowsFamilyOf(server.Addr(), sandbox)
}

// accepts reports whether listening on an address may take in a connection to server.
// systemd's sockets are dual: they take IPv4 on the IPv6 wildcard too, which sshd's own do not.
func accepts(listen string, server netip.AddrPort, dual bool) bool {
	at, err := netip.ParseAddrPort(listen)
	if err != nil {
		return true
	}
	address := server.Addr().Unmap().WithZone("")
	wildcard := at.Addr().IsUnspecified() && (at.Addr().Is4() == address.Is4() || dual && at.Addr().Is6())
	return at.Port() == server.Port() && (wildcard || at.Addr().WithZone("") == address)
}

// allowsFamilyOf reports whether RestrictAddressFamilies lets a service make a socket for an address.
// The first list says whether the others are allowed, and later ones add or take away.
func allowsFamilyOf(address netip.Addr, sandbox []string) bool {
	family := "AF_INET6"
	if address.Unmap().Is4() {
		family = "AF_INET"
	}
	allowed, first := true, true
	for _, setting := range sandbox {
		value, restricts := strings.CutPrefix(setting, "RestrictAddressFamilies=")
		list, denies := strings.CutPrefix(value, "~")
		switch {
		case !restricts:
			continue
		case value == "" || value == "none":
			allowed = value == ""
		case slices.Contains(strings.Fields(list), family):
			allowed = !denies
		case first:
			allowed = denies
		}
		first = value == ""
	}
	return allowed
}
