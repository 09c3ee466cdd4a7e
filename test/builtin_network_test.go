package test

import (
	"context"
	"net"
	"testing"
	"time"

	"suil.dev/suil/test/internal/lab"
)

func TestHostsMovesANameAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.WriteFile(t, "/etc/hosts", "127.0.0.1 localhost h1\n192.0.2.1\tDB legacy # rack 4\n192.0.2.2 db.example.com\n2001:db8::9 web\n", 0o644)

	n.converge(t, `
modules: [hosts]
hosts:
  entries:
    - {name: db.example.com, ip: [192.0.2.10, "2001:db8::10"], aliases: db}
    - {name: web, ip: 192.0.2.20}
`)
	n.prints(t, `getent ahostsv4 db | awk '/STREAM/ {print $1}'; getent hosts db`, "192.0.2.10 2001:db8::10 db.example.com db")

	n.converge(t, `modules: [hosts]`)
	if got, want := n.ReadFile(t, "/etc/hosts"), "127.0.0.1 localhost h1\n192.0.2.1 legacy # rack 4\n2001:db8::9 web\n"; got != want {
		t.Errorf("/etc/hosts holds %q, want %q", got, want)
	}
}

func TestSSHSettingsTakeEffectOrSayWhyNot(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.WriteFile(t, "/etc/ssh/sshd_config.d/50-cloud-init.conf", "PasswordAuthentication yes\n", 0o644)
	n.Run(t, `printf 'Match User nobody\n  X11Forwarding no\n' >>/etc/ssh/sshd_config`)
	const data = `
modules: [ssh]
ssh:
  match:
    - {name: User root, settings: {ForceCommand: echo forced}}
    - {name: LocalPort 2222, settings: {ForceCommand: internal-sftp}}
  settings:
    PasswordAuthentication: no
    LoginGraceTime: 2m
    PermitRootLogin: prohibit-password
    AcceptEnv: [EDITOR]
`
	n.converge(t, data+"  known_hosts: [self "+n.HostKey+"]\n")
	n.Run(t, `ssh -o HostKeyAlias=self -o BatchMode=yes 127.0.0.1 2>&1 | grep -F 'denied (publickey).'`)
	for user, want := range map[string]string{"root": "forced", "admin": "free"} {
		if got, err := n.lab.SSH(user, n.Host, "echo free"); got != want {
			t.Errorf("%s got %q (%v), want %q", user, got, err, want)
		}
	}

	written := n.ReadFile(t, "/etc/ssh/sshd_config.d/00-suil.conf")
	n.refuse(t, data+"    MaxAuthTrys: 3\n", "Bad configuration option: MaxAuthTrys")

	n.Run(t, `sed -i '1i PasswordAuthentication yes' /etc/ssh/sshd_config`)
	n.refuse(t, data, `passwordauthentication is "yes", not "no"`, "/etc/ssh/sshd_config:1:")

	n.Run(t, `sed -i 1d /etc/ssh/sshd_config; printf 'Match Address *,!10.0.0.0/8\nPasswordAuthentication yes\n' >>/etc/ssh/sshd_config`)
	n.refuse(t, data, `passwordauthentication is "yes", not "no"`, "/etc/ssh/sshd_config:")

	n.Run(t, `sed -i '$d; s/^Include/#&/' /etc/ssh/sshd_config`)
	n.refuse(t, data+"    MaxAuthTries: 3\n", "sshd does not read /etc/ssh/sshd_config.d/00-suil.conf")
	if n.ReadFile(t, "/etc/ssh/sshd_config.d/00-suil.conf") != written {
		t.Error("a refused change stayed on the host")
	}

	n.Run(t, `sed -i 's/^#Include/Include/' /etc/ssh/sshd_config`)
	n.converge(t, `modules: [ssh]`)
	if got, err := n.lab.SSH("root", n.Host, "echo free"); got != "free" {
		t.Errorf("a setting that left the data still holds: %q, %v", got, err)
	}
}

func TestSSHListensOnItsPorts(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{
		"as a service": `true`,
		"by a socket":  `systemctl disable --now ssh.service; systemctl enable --now ssh.socket`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startSolo(t)
			if lab.Suite() == lab.Debian11 { // As docs/reference/systems.md says.
				n.WriteFile(t, "/etc/systemd/system/ssh@.service.d/keep.conf", "[Service]\nRuntimeDirectoryPreserve=yes\n", 0o644)
			}
			n.Run(t, setup)
			const ports = `ss -Htln | awk '{sub(".*:", "", $4); print $4}' | sort -nu`

			n.converge(t, "modules: [ssh]\nssh: {settings: {Port: [22, 2222]}}")
			n.prints(t, ports, "22 2222")

			n.converge(t, "modules: [ssh]\nssh: {settings: {ListenAddress: [0.0.0.0, '127.0.0.1:2200']}}")
			n.prints(t, ports, "22 2200")

			n.converge(t, "modules: [ssh]")
			n.prints(t, ports, "22")
		})
	}
}

func TestTheFirewallKeepsToItsOwnTable(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.Run(t, `nft add table ip docker`)
	const data = `
modules: [nftables]
nftables:
  input:
    policy: drop
    rules:
      - {name: ssh, tcp: 22, interface: eth*}
      - {name: nobody, tcp: 7001, from: []}
      - {name: others, tcp: 7002, from: [192.0.2.0/24, "2001:db8::/32"], log: yes, limit: 5/second}
      - {name: the lab, tcp: [7003-7004], udp: 53, from: 10.213.0.0/16, to: 10.213.0.11}
      - {name: vrrp, protocol: [vrrp, 50]}
  output:
    rules: [{name: no mail, tcp: 25, action: reject}]
`
	filters := func() {
		t.Helper()
		n.Run(t, `systemd-run systemd-socket-activate --accept -l 7001 -l 7002 -l 7003 true`)
		lab.Await(t, func() error { return dialWithin(t.Context(), n.lab, n.Host, "7003") })
		for _, port := range []string{"7001", "7002"} {
			if dialWithin(t.Context(), n.lab, n.Host, port) == nil {
				t.Errorf("port %s is open", port)
			}
			n.Run(t, `bash -c ": </dev/tcp/127.0.0.1/$1"`, port)
		}
	}

	n.converge(t, data)
	n.prints(t, `nft list tables`, "table ip docker table inet suil")
	ruleset := n.Run(t, `nft list table inet suil`)

	n.Run(t, `nft add rule inet suil input accept`)
	n.apply(t, data).Want(t, exitChanged)

	n.Run(t, `systemctl enable nftables`)
	n.Reboot(t)
	filters()
	n.Run(t, `systemctl restart nftables`)
	n.Await(t, `test "$(nft list table inet suil)" = "$1"`, ruleset)
	n.apply(t, data).Want(t, exitUnchanged)

	n.converge(t, `modules: [nftables]`)
	n.prints(t, `nft list tables; find /etc -name '*suil*'`, "table inet filter")
}

// dialWithin connects to a port of a host, and gives up soon: a firewall drops in silence.
func dialWithin(ctx context.Context, l *lab.Lab, h *lab.Host, port string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := l.Dial(ctx, "tcp", net.JoinHostPort(h.Address, port))
	if err != nil {
		return err
	}
	return conn.Close()
}

func TestTheHostKeepsItsNamesItsZoneAndItsLeases(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, 2)
	n, peer := soloNode{Host: l.Hosts[0], lab: l, site: l.Site(t, nil)}, l.Hosts[1]

	t.Run("a new name keeps the domain and the aliases", func(t *testing.T) {
		const data = "modules: [system]\nsystem: {hostname: web1}"
		n.WriteFile(t, "/etc/hosts", "127.0.1.1 h1.example.org h1 wiki\n", 0o644)
		n.converge(t, data)
		n.prints(t, "hostname --fqdn; hostname --alias", "web1.example.org web1 wiki")

		n.WriteFile(t, "/etc/hosts", "192.0.2.10 web1.example.org web1\n", 0o644)
		n.apply(t, data).Want(t, exitUnchanged)
	})

	t.Run("the same zone is no change", func(t *testing.T) {
		n.Run(t, "ln -sf ../usr/share/zoneinfo/Etc/UTC /etc/localtime; echo Etc/UTC >/etc/timezone")
		n.apply(t, "modules: [system]\nsystem: {timezone: UTC}").Want(t, exitUnchanged)
		n.converge(t, "modules: [system]\nsystem: {timezone: Asia/Tokyo}")
		n.prints(t, "date +%Z", "JST")
	})

	t.Run("a port that is open to some is closed to the rest", func(t *testing.T) {
		n.Run(t, `systemd-run systemd-socket-activate --accept -l 5432 -l 7001 true`)
		n.converge(t, "modules: [nftables]\nnftables: {input: {rules: [{name: db, tcp: 5432, from: "+peer.Address+"}]}}")
		peer.Await(t, `bash -c ": </dev/tcp/$1/5432"`, n.Address)
		lab.Await(t, func() error { return dialWithin(t.Context(), l, n.Host, "7001") })
		if dialWithin(t.Context(), l, n.Host, "5432") == nil {
			t.Error("the port is open to all")
		}
	})

	t.Run("a drop policy lets a DHCPv6 reply in", func(t *testing.T) {
		n.converge(t, "modules: [nftables]\nnftables: {input: {policy: drop, rules: [{name: ssh, tcp: 22}]}}")
		n.Run(t, `ip address add fe80::11/64 dev eth0 nodad
			nft 'add table inet after; add chain inet after c { type filter hook input priority 9; }; add rule inet after c udp dport 546 counter'`)
		peer.Run(t, `ip address add fe80::12/64 dev eth0 nodad
			nft 'add table inet server; add chain inet server c { type filter hook output priority raw; }; add rule inet server c udp dport 546 udp sport set 547'`)
		lab.Await(t, func() error {
			peer.Run(t, `bash -c 'echo reply >/dev/udp/fe80::11%eth0/546'`)
			_, err := n.Try(`nft list table inet after | grep 'packets [1-9]'`)
			return err
		})
	})
}
