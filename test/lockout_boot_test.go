package test

import (
	"fmt"
	"strings"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/test/internal/lab"
)

func TestTheGuardKeepsWhatTheNextBootCanLiveWith(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	sound := n.apply(t, n.declare(t, unitDropIn("ssh.service.d", "ProtectHome=read-only\nProtectKernelLogs=yes\nInaccessiblePaths=/run/dbus")+`
symlink("/etc/systemd/system/default.target", target = "/lib/systemd/system/multi-user.target")
service("nftables", enabled = True)
`+bootFirewall(`ct state established accept; iif eth0 ether daddr 02:00:0a:d5:00:0b ip saddr 10.213.0.0/24 tcp dport 22 accept;`))).Want(t, exitChanged)
	if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
		t.Errorf("something was not tried:\n%s%s", sound.Stdout, sound.Stderr)
	}
	n.Reboot(t)
	n.letsAdminIn(t)

	n.apply(t, n.declare(t, bootFirewall("nonsense;"))).Want(t, exitChanged, "would load none of its rules")

	// Old flaws move up a line, and another of the same kind is still new.
	n.Run(t, `echo 'Bogus yes' >>/etc/ssh/sshd_config; echo 'bad line' >>/etc/sudoers`)
	n.apply(t, n.declare(t, `line("a", path = "/etc/ssh/sshd_config", match = "^X11Forwarding", state = "absent")
line("b", path = "/etc/sudoers", match = "^Defaults.*mail_badpass", state = "absent")`)).Want(t, exitChanged, "was not tried with a login")
	n.refuse(t, n.declare(t, `line("c", path = "/etc/sudoers", line = "bad word")`), "visudo -c fails")
	n.AssertNoTrace(t)
}

func TestTheGuardKeepsStartCommandsThatWork(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const listener = `systemctl show --value --property MainPID ssh`
	before := n.Run(t, listener)
	// The script comes after the drop-in, and the commands count on the unit's environment, folders and specifiers.
	sound := n.apply(t, n.declare(t, unitDropIn("ssh.service.d", `Environment="WORDS=a b"
RuntimeDirectory=extra
ExecCondition=/usr/bin/test %n = ssh.service
ExecStartPre=-/missing
ExecStartPre=/bin/sleep 1.5
ExecStartPre=/opt/prepare ${WORDS} 100%% ; touch %t/extra/made
ExecStartPost=/bin/kill -0 $MAINPID`)+`
file("/opt/prepare", mode = "0755", content = '#!/bin/sh\necho "$1,$2" >>/var/prepared\n')`)).Want(t, exitChanged)
	if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
		t.Errorf("something was not tried:\n%s%s", sound.Stdout, sound.Stderr)
	}
	n.prints(t, `cat /var/prepared; systemctl list-units --all --no-legend 'suil*'; `+listener, "a b,100% "+before)
	n.letsAdminIn(t)

	// This one works only once in each start, so neither the run's own restart nor a later change may count against it.
	n.apply(t, n.declare(t, `unit = `+unitDropIn("ssh.service.d", "ExecStartPre=/bin/mkdir /var/once\nExecStopPost=/bin/rmdir /var/once")+`
service("ssh", subscribe = [unit])`)).Want(t, exitChanged)
	n.apply(t, n.declare(t, unitDropIn("ssh.service.d", "ExecStartPre=/bin/mkdir /var/once\nExecStopPost=/bin/rmdir /var/once\nProtectHome=read-only"))).
		Want(t, exitChanged, "fails without the run's changes too")
	n.Run(t, `systemctl daemon-reload; systemctl restart ssh`)
	n.letsAdminIn(t)
	n.AssertNoTrace(t)
}

func TestTheTrialOfSSHDsUnitLeavesTheRunningOneAlone(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	const state = `systemctl show --property MainPID,ActiveState ssh cron; stat -c '%i %a' /run/sshd; cat /run/sshd.pid
		find /run /run/systemd/system /var -maxdepth 1 -name 'suil*'; systemctl list-units --all --no-legend 'suil*'`
	before := strings.Join(strings.Fields(n.Run(t, state)), " ")
	sound := n.apply(t, n.declare(t, unitDropIn("ssh.service.d", `Type=forking
PIDFile=/run/sshd.pid
ExecStart=
ExecStart=/bin/sh -c "/usr/sbin/sshd; true"
ExecStop=/bin/touch /var/suil-stopped
RuntimeDirectoryMode=0700
ProtectSystem=yes
PrivateTmp=yes
[Unit]
Conflicts=cron.service`))).Want(t, exitChanged)
	if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
		t.Errorf("something was not tried:\n%s%s", sound.Stdout, sound.Stderr)
	}
	n.prints(t, state, before)

	// This command needs the node's own network.
	n.apply(t, n.declare(t, unitDropIn("ssh.service.d", `ExecStartPre=/bin/bash -c ": </dev/tcp/127.0.0.1/22"`))).
		Want(t, exitChanged, "fail in a private network")

	// The server is killed while the copy starts.
	n.site.Write(t, "data/nodes/h1.yaml", n.declare(t, unitDropIn("ssh.service.d", `ExecStartPost=/bin/sh -c "touch /var/stuck; sleep 80"`)))
	apply := n.site.Command(t, testbin.Suilctl, "apply", "--yes")
	if err := apply.Start(); err != nil {
		t.Fatal(err)
	}
	n.Await(t, `test -e /var/stuck`)
	if err := apply.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = apply.Wait()
	n.AssertNoTrace(t)
	n.prints(t, state, before)
	n.letsAdminIn(t)
}

func TestACutLookAtTheNextBootLeavesNothing(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	// The generator kills the systemd that runs it for the guard, and no other.
	n.Run(t, `mkdir -p /etc/systemd/system-generators; install -m 666 /dev/null /run/cut`)
	n.WriteFile(t, "/etc/systemd/system-generators/cut", `#!/bin/sh
case $1 in /tmp/*) echo cut >/run/cut; pkill -KILL -u 65534 -f '^[^ ]*/systemd --test' ;; esac
`, 0o755)
	n.apply(t, n.declare(t, `file("/etc/a", content = "x")`)).Want(t, exitChanged)
	n.prints(t, `cat /run/cut; find /tmp -name 'systemd-temporary-*'`, "cut")
}

func TestAnOldFaultOfTheNextSSHDUndoesNoSoundChange(t *testing.T) {
	t.Parallel()
	n := startSolo(t)
	for i, fault := range []struct{ path, content string }{
		{"/etc/default/ssh", "SSHD_OPTS=-t\n"},
		{"/etc/ssh/sshd_config.d/old.conf", "DenyUsers admin\n"},
	} {
		n.WriteFile(t, fault.path, fault.content, 0o644)
		n.apply(t, n.declare(t, sshdDropIn(fmt.Sprint("MaxAuthTries ", 10+i)))).Want(t, exitChanged, "fails without the run's changes too")
		n.Run(t, `rm "$1"`, fault.path)
	}
}

func TestTheCopyOfASocketActivatedSSHDGetsItsSocket(t *testing.T) {
	t.Parallel()
	if lab.Suite() == lab.Debian11 {
		t.Skip("its socket starts an sshd for each connection")
	}
	n := startSolo(t)
	n.Run(t, `systemctl disable --now ssh.service; systemctl enable --now ssh.socket`)
	sound := n.apply(t, n.declare(t, unitDropIn("ssh.service.d", "CapabilityBoundingSet=~CAP_NET_BIND_SERVICE"))).Want(t, exitChanged)
	if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
		t.Errorf("something was not tried:\n%s%s", sound.Stdout, sound.Stderr)
	}
	n.refuse(t, n.declare(t, unitDropIn("ssh.service.d", "ProtectSystem=full")), "could no longer write /etc")
	n.letsAdminIn(t)
}

func TestDropInsOfSSHDsSocketAreTried(t *testing.T) {
	t.Parallel()
	if lab.Suite() == lab.Debian11 {
		t.Skip("its socket starts an sshd for each connection")
	}
	n := startSolo(t)
	n.Run(t, `systemctl disable --now ssh.service; systemctl enable --now ssh.socket
		ip link add name back type veth; ip link set back up; ip address add 10.214.0.1/24 dev back`)
	dropIn := func(settings string) string {
		return n.declare(t, fmt.Sprintf(`file("/etc/systemd/system/ssh.socket.d/x.conf", content = %q)`, "[Socket]\n"+settings+"\n"))
	}
	for settings, says := range map[string]string{
		"ListenStream=22\nListenStream=2222": "Address already in use",
		"ListenStream=10.213.0.99:2222":      "its socket cannot listen",
		"BindToDevice=back":                  nextSSHD,
		"ExecStartPre=/bin/false":            "its socket's ExecStartPre /bin/false ends",
		"Accept=yes":                         "ssh@.service, which is missing",
	} {
		n.refuse(t, dropIn(settings), says)
	}

	const restart = `systemctl daemon-reload; systemctl stop ssh.socket ssh.service; systemctl start ssh.socket`
	for _, more := range []string{"", "\nBacklog=64"} {
		sound := n.apply(t, dropIn("ListenStream=10.214.0.1:2222\nListenStream=/run/ssh.sock\nRemoveOnStop=yes\nBindToDevice=eth0"+more)).Want(t, exitChanged)
		if strings.Contains(sound.Stdout+sound.Stderr, "not tried") {
			t.Errorf("something was not tried:\n%s%s", sound.Stdout, sound.Stderr)
		}
		if more == "" {
			n.Run(t, restart)
		}
		n.Run(t, `test -S /run/ssh.sock`)
		n.letsAdminIn(t)
	}
	n.AssertNoTrace(t)
}
