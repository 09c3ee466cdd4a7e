package pki

import (
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
)

const maxHostName = 253

var (
	hostName = regexp.MustCompile(`^(\*\.)?(` + label + `\.)*` + label + `$`)
	// numeric matches what can only be a mistyped address.
	numeric = regexp.MustCompile(`(^|\.)\d+$`)
)

const label = `[A-Za-z0-9_]([A-Za-z0-9_-]{0,61}[A-Za-z0-9_])?`

// Names is host names and addresses, each once and in its usual form.
type Names []string

// ParseNames reads one or more host names, wildcards and IP addresses.
func ParseNames(given []string) (names Names, _ error) {
	if len(given) == 0 {
		return nil, errors.New("needs at least one host name or address")
	}
	seen := make(map[string]bool)
	for _, name := range given {
		if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
			name = address.Unmap().String()
		} else if len(name) > maxHostName || !hostName.MatchString(name) || numeric.MatchString(name) {
			return nil, fault.Errorf("%q is not a host name or an IP address", name).
				Hint("write it as www.example.com, *.example.com or 192.0.2.1, with no port or prefix, and an international name in its xn-- form")
		}
		if name = strings.ToLower(name); !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names, nil
}

// NamesOf returns all that a certificate is for.
func NamesOf(c *x509.Certificate) (names Names) {
	for _, name := range c.DNSNames {
		if _, err := netip.ParseAddr(name); err == nil { // No client takes it for the address.
			name = "DNS:" + name
		}
		names = append(names, strings.ToLower(name))
	}
	for _, address := range c.IPAddresses {
		names = append(names, address.String())
	}
	for _, uri := range c.URIs {
		names = append(names, "URI:"+uri.String())
	}
	for _, address := range c.EmailAddresses {
		names = append(names, "email:"+address)
	}
	return names
}

// Equal reports whether both have the same names, in any order.
func (n Names) Equal(other Names) bool { return slices.Equal(n.sorted(), other.sorted()) }

func (n Names) sorted() []string { return slices.Compact(slices.Sorted(slices.Values(n))) }

func (n Names) String() string { return strings.Join(n, ", ") }

func (n Names) split() (hosts []string, addresses []net.IP) {
	for _, name := range n {
		if address := net.ParseIP(name); address != nil {
			addresses = append(addresses, address)
		} else {
			hosts = append(hosts, name)
		}
	}
	return hosts, addresses
}
