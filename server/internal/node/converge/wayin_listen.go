package converge

import (
	"net/netip"
	"slices"
	"strings"
)

// listensAt reports whether an sshd with these settings may be reached at server.
// If systemd holds any sockets for it, only those count. Without settings it would not start, which is another fault.
func listensAt(server netip.AddrPort, settings, sockets []string) bool {
	if len(settings) == 0 {
		return true
	}
	if len(sockets) > 0 {
		return slices.ContainsFunc(firstWords(sockets), func(at string) bool { return accepts(at, server, true) })
	}
	addresses := valuesOf(settings, "listenaddress ")
	return len(addresses) == 0 || slices.ContainsFunc(firstWords(addresses), func(at string) bool { return accepts(at, server, false) })
}

// streamsOf returns the addresses that a socket unit with these settings takes connections on.
func streamsOf(settings []string) (addresses []string) {
	for _, setting := range valuesOf(settings, "Listen") {
		switch sort, at, _ := strings.Cut(setting, "="); {
		case at == "":
			addresses = nil
		case sort != "Stream":
		case strings.Trim(at, "0123456789") == "":
			addresses = append(addresses, "[::]:"+at)
		case !strings.HasPrefix(at, "/"):
			addresses = append(addresses, at)
		}
	}
	return addresses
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
