package test

import (
	"strings"
	"testing"
)

func TestKernelStateIsRepairedAndSurvivesAReboot(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	h.Run(t, "mkdir /srv/data; echo bound >/srv/data/f; echo '# ours' >/etc/fstab")
	const declared = `
hostname("web-1.example")
sysctl("net.ipv4.ip_local_port_range", value = "20000 30000")
sysctl("net.core.somaxconn", value = 999)
sysctl("net.ipv4.conf.all.accept_redirects", value = 1)
sysctl("net.ipv4.ip_forward", value = 1)
sysctl("net.ipv4.conf.eth0.forwarding", value = 0)
mount("/srv/my scratch", source = "tmpfs", type = "tmpfs", options = "size=1m,noexec,nofail")
mount("/srv/view", source = "/srv/data", type = "none", options = ["bind", "ro"])
`
	const (
		look = `uname -n; sysctl -n net.ipv4.ip_local_port_range net.core.somaxconn; cat /srv/view/f; head -1 /etc/fstab
			findmnt -no OPTIONS '/srv/my scratch' | grep -Eo 'noexec|size=[0-9]+k'; findmnt -no OPTIONS /srv/view | cut -c-2
			sysctl -n net.ipv4.conf.all.accept_redirects net.ipv4.ip_forward net.ipv4.conf.eth0.forwarding | xargs`
		want = "web-1.example\n20000\t30000\n999\nbound\n# ours\nnoexec\nsize=1024k\nro\n1 1 0"
	)
	converges(t, s, declared)
	wantOutput(t, h, look, want)

	h.Run(t, `sysctl -q net.ipv4.ip_forward=0; hostname other; sysctl -q net.core.somaxconn=5; rm /etc/sysctl.d/*port_range.conf
		mount -o remount,exec,size=2m '/srv/my scratch'; mount -o remount,bind,rw /srv/view`)
	converges(t, s, declared)
	wantOutput(t, h, look, want)

	h.Reboot(t)
	wantOutput(t, h, look, want)
	applyExits(t, s, exitUnchanged)

	h.Run(t, "echo -net/core/somaxconn=7 >/etc/late.conf; ln -s ../late.conf /etc/sysctl.d/99-late.conf")
	fails(t, s, declared, "/etc/late.conf sets another value at boot")

	// What the kernel refuses is not kept for the next boot.
	fails(t, s, `sysctl("net.ipv4.ip_forward", value = "maybe")`, "the kernel refuses the value")
	fails(t, s, `mount("/srv/bad", source = "LABEL=missing", options = ["nofail"])`, "/srv/bad")

	// A mount that cannot be replaced stays, with what it holds.
	h.Run(t, "echo kept >'/srv/my scratch/f'")
	fails(t, s, `mount("/srv/my scratch", source = "/dev/missing", type = "ext4")`, "/dev/missing")
	fails(t, s, `mount("/srv/view", source = "/srv/missing")`, "/srv/missing")
	wantOutput(t, h, "cat '/srv/my scratch/f' /srv/view/f; grep -r -e maybe -e missing /etc/sysctl.d /etc/fstab || true", "kept\nbound")
	fails(t, s, `mount("/srv/my scratch", options = "size=1m,mode=0700")`, "the option mode did not take effect")

	converges(t, s, `
mount("/srv/my scratch", options = "size=1m")
mount("/srv/view", source = "tmpfs", type = "tmpfs", options = [])
`)
	wantOutput(t, h, "findmnt -no OPTIONS '/srv/my scratch' | grep noexec || findmnt -no FSTYPE /srv/view", "tmpfs")
	converges(t, s, `[mount(path, state = "absent") for path in ["/srv/my scratch", "/srv/view"]]`)
	wantOutput(t, h, "grep -e scratch -e /srv/view /proc/mounts || cat /etc/fstab", "# ours")
}

func TestAnNftTableIsOwnedAloneAndComparedByMeaning(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	h.Run(t, "nft add table ip docker; nft add chain ip docker theirs")
	const declared = `nft_table("mine", content = "set seen { type ipv4_addr; flags dynamic, timeout; }\n" +
    "chain inbound { type filter hook input priority 0; iif eth0 tcp dport { ssh, 80 } counter add @seen { ip saddr timeout 1h } accept; }")`

	// Suil's own packets move the counter and fill the set.
	converges(t, s, declared)
	applyExits(t, s, exitUnchanged)
	wantOutput(t, h, "nft list set inet mine seen | grep -c 10.213.0.1", "1")

	h.Run(t, "nft add rule inet mine inbound tcp dport 23 accept")
	converges(t, s, declared, "tcp dport 23 accept")
	fails(t, s, `nft_table("mine", content = "chain inbound { tcp dport acept; }")`, "Could not resolve service")
	fails(t, s, `nft_table("mine", content = "chain inbound { type filter hook input priority 0; ct state new drop; }")`, "reverted")

	converges(t, s, `nft_table("mine", state = "absent")`)
	wantOutput(t, h, "nft list ruleset | xargs; find /etc -name '*suil*'", "table ip docker { chain theirs { } }")

	// Every table is back after a boot, even one whose interface comes late.
	const addLink = "ip link add late0 type veth peer name late1"
	h.Run(t, addLink)
	converges(t, s, declared+`
nft_table("late", family = "ip", content = "chain inbound { iif late0 drop; }")`)
	h.Reboot(t)
	wantOutput(t, h, "nft list tables", "table inet mine")
	h.Run(t, addLink)
	h.Await(t, "nft list table ip late")
	for _, verb := range []string{"start", "reload", "restart", "stop"} {
		wantOutput(t, h, "systemctl "+verb+" nftables; nft list tables | grep -c -e mine -e late", "2")
	}
	applyExits(t, s, exitUnchanged)
}

func TestSecretsInKernelStateAndJournalsDoNotShow(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	n.WriteFile(t, unitDir+"quoting.service", "[Service]\nExecStart=/bin/sh -c 'rev /etc/quoted; exit 3'\n", 0o644)
	n.site.Write(t, "modules/m/module.yaml", "independent: true\nconfig: {properties: {pin: {type: string}}}")
	n.site.Write(t, "modules/m/main.star", `
def resources(config, node):
    pin = config.pin[1:]  # Too short to be scrubbed.
    sysctl("net.ipv4.tcp_fastopen_key", value = "000%s-00000001-00000002-00000003" % pin)
    service("quoting", running = True, subscribe = file("/etc/quoted", content = pin + "\n"))
`)
	n.site.Suilctl(t, "secret", "keygen").Want(t, 0)
	encrypt := n.site.Command(t, "suilctl", "secret", "encrypt")
	encrypt.Stdin = strings.NewReader("958317")
	value, err := encrypt.Output()
	if err != nil {
		t.Fatal(err)
	}

	// In the second round the secret has left the site, and is the old value.
	for _, round := range []struct{ data, live string }{{string(value), "58317"}, {"'040960'", "40960"}} {
		result := n.apply(t, "modules: [m]\nm:\n  pin: "+round.data).Want(t, exitChanged|exitFailed, "withheld")
		n.prints(t, `sysctl -n net.ipv4.tcp_fastopen_key`, "000"+round.live+"-00000001-00000002-00000003")
		if shown := result.Stdout + result.Stderr; strings.Contains(shown, "58317") || strings.Contains(shown, "71385") {
			t.Errorf("the secret shows in:\n%s", shown)
		}
	}
}
