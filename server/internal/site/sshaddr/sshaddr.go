// Package sshaddr reads the names of SSH destinations. Validating a site and dialing a node
// both use it, so an address that validates can be dialed.
package sshaddr

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// Names become arguments of ssh -G, and ssh_config may put them in commands and paths.
var (
	hostPattern = regexp.MustCompile(`^[\w:][\w.:%+-]*$`)
	userPattern = regexp.MustCompile(`^\w[\w.@+-]*$`)
)

// Host returns a host's name or address, without the brackets that an IPv6 address may have.
func Host(text string) (string, error) {
	host := text
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if _, notIP := netip.ParseAddr(host); !hostPattern.MatchString(host) || strings.Contains(host, ":") && notIP != nil {
		return "", fmt.Errorf("%q is not a host name or address", text)
	}
	return host, nil
}

// CheckUser returns an error unless name can be a user's.
func CheckUser(name string) error {
	if !userPattern.MatchString(name) {
		return fmt.Errorf("%q is not a user name", name)
	}
	return nil
}

// Jump is one jump host. Its user and port are zero unless they were given.
type Jump struct {
	User, Host string
	Port       int
}

// ParseJumps reads a ProxyJump list, such as "edge,ops@[2001:db8::1]:2201".
func ParseJumps(list string) ([]Jump, error) {
	var jumps []Jump
	for text := range strings.SplitSeq(list, ",") {
		jump, err := parseJump(text)
		if err != nil {
			return nil, err
		}
		jumps = append(jumps, jump)
	}
	return jumps, nil
}

func parseJump(text string) (jump Jump, err error) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "ssh://")
	if at := strings.LastIndex(text, "@"); at >= 0 {
		jump.User, text = text[:at], text[at+1:]
		if err := CheckUser(jump.User); err != nil {
			return jump, err
		}
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return jump, fmt.Errorf("%q is not a port", port)
		}
		jump.Port, text = int(number), host
	}
	jump.Host, err = Host(text)
	return jump, err
}
