package facts

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// An address is assigned to an interface.
type address struct {
	link   int
	prefix netip.Prefix
	stable bool // neither temporary, deprecated nor a duplicate
}

// A route is a default route of the main table.
type route struct {
	link   int
	metric uint32
	source netip.Addr // its preferred source, if it has one
}

func addNetwork(facts *executorv1.Facts) error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	addresses, err := readAddresses()
	if err != nil {
		return err
	}
	var usable4, usable6 []address
	for _, link := range links {
		up := link.Flags&net.FlagUp != 0
		iface := &executorv1.NetworkInterface{Name: []byte(link.Name), Mac: link.HardwareAddr, Mtu: int32(link.MTU), Up: up}
		for _, a := range addresses {
			if a.link != link.Index {
				continue
			}
			iface.Addresses = append(iface.Addresses, a.prefix.String())
			switch ip := a.prefix.Addr(); {
			case !up || !a.stable || !ip.IsGlobalUnicast():
			case ip.Is4():
				usable4 = append(usable4, a)
			default:
				usable6 = append(usable6, a)
			}
		}
		facts.Interfaces = append(facts.Interfaces, iface)
	}
	if facts.Ipv4, err = primary(unix.AF_INET, usable4); err != nil {
		return err
	}
	facts.Ipv6, err = primary(unix.AF_INET6, usable6)
	return err
}

// primary picks the address of the best default route or, failing that, the first.
func primary(family int, usable []address) (string, error) {
	if len(usable) == 0 {
		return "", nil
	}
	chosen := usable[0]
	if len(usable) > 1 { // Only then, since a router's table can be huge.
		best, err := defaultRoute(family)
		if err != nil {
			return "", err
		}
		if best.source.IsValid() {
			return best.source.String(), nil
		}
		if i := slices.IndexFunc(usable, func(a address) bool { return a.link == best.link }); i >= 0 {
			chosen = usable[i]
		}
	}
	return chosen.prefix.Addr().String(), nil
}

func readAddresses() ([]address, error) {
	const unstable = unix.IFA_F_DEPRECATED | unix.IFA_F_DADFAILED | unix.IFA_F_TEMPORARY
	var addresses []address
	err := dump(unix.RTM_GETADDR, unix.AF_UNSPEC, func(ifaddrmsg []byte, attributes map[uint16][]byte) {
		// On a point-to-point link IFA_ADDRESS is the peer's.
		raw, ok := attributes[unix.IFA_LOCAL]
		if !ok {
			raw = attributes[unix.IFA_ADDRESS]
		}
		if ip, ok := netip.AddrFromSlice(raw); ok {
			addresses = append(addresses, address{
				link:   int(number(ifaddrmsg[4:])),
				prefix: netip.PrefixFrom(ip, int(ifaddrmsg[1])),
				stable: ifaddrmsg[2]&unstable == 0,
			})
		}
	})
	return addresses, err
}

// defaultRoute returns the one with the lowest metric, or the zero route.
func defaultRoute(family int) (route, error) {
	var best route
	err := dump(unix.RTM_GETROUTE, family, func(rtmsg []byte, attributes map[uint16][]byte) {
		prefixLength, table, kind := rtmsg[1], rtmsg[4], rtmsg[7]
		if prefixLength != 0 || table != unix.RT_TABLE_MAIN || kind != unix.RTN_UNICAST {
			return
		}
		found := route{link: int(number(attributes[unix.RTA_OIF])), metric: number(attributes[unix.RTA_PRIORITY])}
		if hops := attributes[unix.RTA_MULTIPATH]; len(hops) >= unix.SizeofRtNexthop {
			found.link = int(number(hops[4:]))
		}
		found.source, _ = netip.AddrFromSlice(attributes[unix.RTA_PREFSRC])
		if best == (route{}) || found.metric < best.metric {
			best = found
		}
	})
	return best, err
}

// dump asks netlink for a table, and calls each with every row's header and attributes.
func dump(request, family int, each func(header []byte, attributes map[uint16][]byte)) error {
	raw, err := syscall.NetlinkRIB(request, family)
	if err != nil {
		return err
	}
	messages, err := syscall.ParseNetlinkMessage(raw)
	if err != nil {
		return err
	}
	for _, message := range messages {
		if message.Header.Type == unix.NLMSG_DONE {
			break
		}
		list, err := syscall.ParseNetlinkRouteAttr(&message)
		if err != nil {
			return err
		}
		attributes := make(map[uint16][]byte, len(list))
		for _, attribute := range list {
			attributes[attribute.Attr.Type] = attribute.Value
		}
		each(message.Data, attributes)
	}
	return nil
}

func number(raw []byte) uint32 {
	if len(raw) < 4 {
		return 0
	}
	return binary.NativeEndian.Uint32(raw)
}
