// Package facts checks what a node says about itself.
//
// Facts choose a node's data layers and reach other nodes' files through
// lookups, and a node may lie. So each fact is parsed and formatted again,
// and a malformed one is left out.
package facts

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"
	"google.golang.org/protobuf/types/known/timestamppb"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Limits on what one node can make the server store.
const (
	maxWord  = 253
	maxText  = 4096
	maxItems = 4096
)

// Parse turns a node's answer into checked facts. It fails only if the node
// names its operating system in a way that could not safely choose a layer.
func Parse(raw *executorv1.Facts, now time.Time) (*suilv1.Facts, error) {
	os, err := operatingSystem(raw)
	if err != nil {
		return nil, err
	}
	return &suilv1.Facts{
		Os:          os,
		Kernel:      word(string(raw.GetKernel()), "+~"),
		Arch:        word(raw.GetArch(), ""),
		Hostname:    word(string(raw.GetHostname()), ""),
		Cpus:        max(raw.GetCpus(), 0),
		MemoryBytes: max(raw.GetMemoryBytes(), 0),
		Network: &suilv1.Network{
			Ipv4:       address(raw.GetIpv4(), netip.Addr.Is4),
			Ipv6:       address(raw.GetIpv6(), netip.Addr.Is6),
			Interfaces: each(raw.GetInterfaces(), networkInterface),
		},
		Mounts:         each(raw.GetMounts(), mount),
		Virtualization: word(string(raw.GetVirtualization()), ""),
		SshHostKeys:    each(raw.GetSshHostKeys(), hostKey),
		MachineId:      word(string(raw.GetMachineId()), ""),
		Offline:        raw.GetOffline(),
		CollectedAt:    timestamppb.New(now),
	}, nil
}

func operatingSystem(raw *executorv1.Facts) (*suilv1.OperatingSystem, error) {
	// os-release(5) makes "linux" the default ID.
	distro, version := cmp.Or(string(raw.GetOsId()), "linux"), string(raw.GetOsVersionId())
	for _, value := range []string{distro, version} {
		if word(value, "") != value {
			return nil, fmt.Errorf("the node's os-release has %.64q, which is not a plain word", value)
		}
	}
	release, _, _ := strings.Cut(version, ".")
	return &suilv1.OperatingSystem{
		Family:  family(append([]string{distro}, strings.Fields(string(raw.GetOsIdLike()))...)),
		Distro:  distro,
		Release: release,
		Version: version,
	}, nil
}

func family(ids []string) string {
	for _, id := range ids {
		switch id {
		case "debian", "ubuntu":
			return "debian"
		case "rhel", "fedora", "centos":
			return "redhat"
		}
	}
	return ""
}

func networkInterface(raw *executorv1.NetworkInterface) *suilv1.NetworkInterface {
	const longestMAC = 32
	iface := &suilv1.NetworkInterface{
		Name:      word(string(raw.GetName()), "@+"),
		Mtu:       max(raw.GetMtu(), 0),
		Up:        raw.GetUp(),
		Addresses: each(raw.GetAddresses(), prefix),
	}
	if iface.GetName() == "" {
		return nil
	}
	if len(raw.GetMac()) <= longestMAC {
		iface.Mac = net.HardwareAddr(raw.GetMac()).String()
	}
	return iface
}

func mount(raw *executorv1.Mount) *suilv1.Mount {
	path := text(raw.GetPath())
	if !strings.HasPrefix(path, "/") {
		return nil
	}
	return &suilv1.Mount{
		Path:    path,
		Source:  text(raw.GetSource()),
		Type:    word(string(raw.GetType()), ""),
		Options: each(raw.GetOptions(), text),
	}
}

func hostKey(file []byte) string {
	if len(file) > maxText {
		return ""
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey(file)
	if _, certificate := key.(*ssh.Certificate); err != nil || certificate {
		return ""
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func address(raw string, inFamily func(netip.Addr) bool) string {
	// An IPv6 zone could hold any text, so it is refused.
	if ip, err := netip.ParseAddr(raw); err == nil && inFamily(ip) && ip.Zone() == "" && !ip.Is4In6() {
		return ip.String()
	}
	return ""
}

func prefix(raw string) string {
	if parsed, err := netip.ParsePrefix(raw); err == nil {
		return parsed.String()
	}
	return ""
}

// word returns raw if it is a letter or digit followed by more of them, by
// ".", "-", "_" or by characters of extra. Otherwise it returns "".
func word(raw, extra string) string {
	for i, r := range raw {
		alphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if i >= maxWord || !alphanumeric && (i == 0 || !strings.ContainsRune(".-_"+extra, r)) {
			return ""
		}
	}
	return raw
}

// text returns raw if it is one printable line of UTF-8, and otherwise "".
func text(raw []byte) string {
	unprintable := func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsPrint(r) }
	if len(raw) > maxText || strings.ContainsFunc(string(raw), unprintable) {
		return ""
	}
	return string(raw)
}

// each checks the items of a list, and drops those for which check returns nothing.
func each[Raw any, Checked comparable](raw []Raw, check func(Raw) Checked) []Checked {
	var nothing Checked
	var checked []Checked
	for _, item := range raw[:min(len(raw), maxItems)] {
		checked = append(checked, check(item))
	}
	return slices.DeleteFunc(checked, func(item Checked) bool { return item == nothing })
}
