package test

import (
	"testing"

	"suil.dev/suil/test/internal/lab"
)

func TestFactsAgreeWithTheHostsOwnTools(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 1)
	h := l.Hosts[0]
	// The default route, not the order of interfaces, decides which address is primary.
	h.Run(t, `ip link add wan type veth peer name peer; ip link set peer up; ip link set wan up
		ip addr add 10.214.0.5/24 dev wan; ip route add default via 10.214.0.1
		ip addr add fd00::5/64 dev wan nodad; ip addr add fd00::6/64 dev wan nodad preferred_lft 0`)

	converges(t, declaring(t, l, "pass", h), `
f = node.facts
file("/run/facts", content = "\n".join([str(x) for x in [
    f.os.family, f.os.release, f.kernel, f.arch, f.hostname, f.cpus, f.memory_bytes // 1024, f.virtualization,
    f.network.ipv4, f.network.ipv6, f.ssh_host_keys[0],
]]))
`)
	wantOutput(t, h, "cat /run/facts", h.Run(t, `. /etc/os-release; echo debian; echo $VERSION_ID
		uname -r; dpkg --print-architecture; uname -n; getconf _NPROCESSORS_ONLN; free -k | awk '/^Mem/ {print $2}'
		systemd-detect-virt; echo 10.214.0.5; echo fd00::5; echo "$1"`, h.HostKey))
}
