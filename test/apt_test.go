package test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// converges declares resources, and wants an apply to change the host and to verify that.
func converges(t *testing.T, s *lab.Site, body string, texts ...string) {
	t.Helper()
	redeclare(t, s, body)
	applyExits(t, s, exitChanged, texts...)
}

// fails declares resources, and wants an apply to fail.
func fails(t *testing.T, s *lab.Site, body string, texts ...string) {
	t.Helper()
	redeclare(t, s, body)
	s.Suilctl(t, "apply", "--yes").Want(t, 1, texts...)
}

// startHost boots one host, with a site that declares nothing yet.
func startHost(t *testing.T) (*lab.Host, *lab.Site) {
	t.Helper()
	l := lab.Start(t, 1)
	return l.Hosts[0], declaring(t, l, "pass", l.Hosts[0])
}

// startAptHost is startHost, with the command mkdeb and its repository as apt's only source.
func startAptHost(t *testing.T) (*lab.Host, *lab.Site) {
	t.Helper()
	h, s := startHost(t)
	h.Upload(t, "testdata/mkdeb", "/usr/local/bin/mkdeb", 0o755)
	h.Run(t, `mkdir -p /srv/debs/src; echo 'deb [trusted=yes] copy:/srv/debs ./' >/etc/apt/sources.list`)
	return h, s
}

// debs is a script that prints the state of the packages whose names start with "t-".
const debs = `dpkg-query -W -f '${db:Status-Abbrev}${binary:Package} ${Version}\n' 't-*' | grep -v '^[a-z]n' || true`

// startWaitingApply starts an apply, and returns once it waits for the lock on apt's lists.
func startWaitingApply(t *testing.T, s *lab.Site) (apply *exec.Cmd, stdout io.Reader) {
	t.Helper()
	apply = s.Command(t, "suilctl", "apply", "--yes", "--json")
	stdout, err := apply.StdoutPipe()
	if err != nil || apply.Start() != nil {
		t.Fatal("suilctl did not start", err)
	}
	events := bufio.NewScanner(stdout)
	for !strings.Contains(events.Text(), "waiting for /var/lib/apt/lists/lock, held by apt-get") {
		if !events.Scan() {
			t.Fatal("the apply ended without naming the lock's holder")
		}
	}
	return apply, stdout
}

func TestAptWaitsForLocksAndRefreshesItsIndexWhenItMust(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.Run(t, `mkdeb t-a 1; mkdeb t-b 1; mkdeb t-c 1
		echo 'APT::Update::Pre-Invoke {"echo x >>/run/updates";};' >/etc/apt/apt.conf.d/count`)

	// An update that is stuck in a hook holds the lock on the lists.
	h.Run(t, `mkfifo /run/go
		systemd-run -q apt-get update -o 'APT::Update::Pre-Invoke::=touch /run/locked; cat /run/go'`)
	h.Await(t, "test -e /run/locked")
	redeclare(t, s, `package("t-a")`+"\n"+`package("t-b")`)
	apply, stdout := startWaitingApply(t, s)
	if err := apply.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if rest, _ := io.ReadAll(stdout); apply.Wait() == nil || !strings.Contains(strings.ToLower(string(rest)), "skipped") {
		t.Fatalf("the interrupted apply did not skip its packages:\n%s", rest)
	}
	h.AssertNoTrace(t)
	wantOutput(t, h, debs, "")

	apply, stdout = startWaitingApply(t, s)
	h.Run(t, ": >/run/updates; echo >/run/go")
	if rest, _ := io.ReadAll(stdout); apply.Wait() != nil {
		t.Fatalf("the apply failed:\n%s", rest)
	}
	wantOutput(t, h, debs+"; grep -c ^Start-Date /var/log/apt/history.log; wc -l </run/updates", "ii t-a 1\nii t-b 1\n1\n0")

	// The index is young, but a source is younger.
	h.Run(t, "touch /etc/apt/sources.list")
	converges(t, s, `package("t-c")`)
	wantOutput(t, h, "wc -l </run/updates", "1")

	h.Run(t, "mkdeb t-new 1")
	converges(t, s, `package("t-new")`)
	fails(t, s, `package("t.a")`, "no repository has a package called t.a")

	// A plan sees a new version though the node's index is old, and leaves that index alone.
	h.Run(t, "mkdeb t-a 2; touch -d '2 days ago' /var/lib/apt/lists/partial; : >/run/updates")
	redeclare(t, s, `package("t-a", state = "latest")`)
	s.Suilctl(t, "plan", "--detailed-exitcodes").Want(t, exitChanged)
	wantOutput(t, h, "cat /run/updates; apt-cache show t-a | grep ^Version", "Version: 1")
	converges(t, s, `package("t-a", state = "latest")`)
	wantOutput(t, h, "dpkg-query -W t-a", "t-a\t2")

	// The clock was once ahead.
	h.Run(t, "mkdeb t-a 3; touch -d '+1 year' /var/lib/apt/lists/partial")
	applyExits(t, s, exitChanged)
	wantOutput(t, h, "dpkg-query -W t-a", "t-a\t3")
	h.AssertNoTrace(t)
}

func TestAnAptSourceThatFailsIsNeverTakenForCurrent(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.Run(t, `mkdeb t-a 1; mkdeb t-b 1
		cat >/usr/local/bin/release <<-'END'
		cd /srv/debs
		printf 'Origin: %s\nDate: %s\nSHA256:\n %s %s Packages\n' "$1" "$(date -Ru)" "$(sha256sum <Packages | cut -c-64)" "$(stat -c %s Packages)" >Release
		END
		sh /usr/local/bin/release first`)
	converges(t, s, `package("t-a")`)

	// apt refuses a repository whose origin has changed, until somebody accepts that.
	h.Run(t, "mkdeb t-a 2; sleep 1; sh /usr/local/bin/release second; touch -d '2 days ago' /var/lib/apt/lists/partial")
	cause := "Origin"
	if lab.Suite() == lab.Debian11 { // Its apt keeps the old index, and does not say why.
		cause = "no repository has version 2"
	}
	for range 2 {
		fails(t, s, `package("t-a", state = "latest")`, "/srv/debs", cause)
	}

	// A source that is down does not stop an install from another, and hides no upgrade afterwards.
	h.Run(t, `apt-get update -qq --allow-releaseinfo-change
		echo 'Acquire::Retries "0";' >/etc/apt/apt.conf.d/once
		echo 'deb [trusted=yes] http://127.0.0.1:9/debs ./' >/etc/apt/sources.list.d/down.list`)
	converges(t, s, `package("t-b")`)
	fails(t, s, `package("t-b", state = "latest")`, "127.0.0.1:9")
	wantOutput(t, h, debs, "ii t-a 1\nii t-b 1")

	// The same source with another key would stop apt altogether.
	s.Write(t, "data/nodes/h1.yaml", `modules: [repositories]
repositories: {apt: [{name: again, uris: ["http://127.0.0.1:9/debs"], suites: [./], signed_by: /etc/apt/keyrings/other.gpg}]}
`)
	s.Suilctl(t, "apply", "--yes").Want(t, 1, "That source is listed in /etc/apt/sources.list.d/down.list")
	wantOutput(t, h, "apt-cache policy >/dev/null; ls /etc/apt/sources.list.d", "down.list")
}

func TestAptVersionsHoldsAndArchitectures(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.Run(t, `mkdeb t-a 2:1.9-1; mkdeb t-a 2:1.10-1; mkdeb t-theirs 1; mkdeb t-theirs 2
		dpkg --add-architecture s390x
		ARCH=s390x mkdeb t-lib 1 'Multi-Arch: same'; ARCH=$(dpkg --print-architecture) mkdeb t-lib 1 'Multi-Arch: same'
		dpkg -i /srv/debs/t-theirs-1-all.deb; apt-mark hold t-theirs`)

	converges(t, s, `package("t-a", version = "1.10-1")`+"\n"+`package("t-lib:s390x")`+"\n"+`package("t-lib", state = "absent")`)
	fails(t, s, `package("t-a", version = "1.9-1")`, "is a downgrade")
	converges(t, s, `package("t-a", version = "1.9-1", hold = True)`)
	fails(t, s, `package("t-a", version = "3", hold = True)`, "only 2:1.10-1, 2:1.9-1")
	fails(t, s, `package("t-theirs", version = "2")`, "is held, and not by this site")
	wantOutput(t, h, debs, "hi t-a 2:1.9-1\nii t-lib:s390x 1\nhi t-theirs 1")

	converges(t, s, `package("t-a", version = "2:1.10-1", hold = True)`+"\n"+`package("t-theirs", state = "absent", hold = False)`)
	wantOutput(t, h, debs, "hi t-a 2:1.10-1\nii t-lib:s390x 1")
}

func TestAptVirtualPackagesAndDependants(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.Run(t, `mkdeb t-one 1 'Provides: t-sole, t-many, t-real'; mkdeb t-two 1 'Provides: t-many'; mkdeb t-real 1
		mkdeb t-lib 1; mkdeb t-app 1 'Depends: t-lib'; mkdeb t-rival 1 'Conflicts: t-app'`)

	fails(t, s, `package("t-many")`, "provided by t-one, t-two")
	converges(t, s, `package("t-sole")`+"\n"+`package("t-app")`)
	converges(t, s, `package("t-many")`+"\n"+`package("t-real")`+"\n"+`package("t-lib")`)
	fails(t, s, `package("t-lib", state = "absent")`, "would also remove t-app")
	fails(t, s, `package("t-rival")`, "would also remove t-app")
	wantOutput(t, h, debs+"; apt-mark showauto 't-*' | grep ^t- || true", "ii t-app 1\nii t-lib 1\nii t-one 1\nii t-real 1")

	converges(t, s, `package("t-lib", state = "absent")`+"\n"+`package("t-rival")`+"\n"+`package("t-app", state = "absent")`)
	wantOutput(t, h, debs, "ii t-one 1\nii t-real 1\nii t-rival 1")

	h.Run(t, `mkdeb t-real 2; mkdeb t-big 1 'Depends: t-lib, t-real (>= 2)' 'Conflicts: t-rival'; apt-get update -qq`)
	redeclare(t, s, `package("t-big")`+"\n"+`package("t-unknown")`)
	s.Suilctl(t, "plan").Want(t, 1, "also installs t-lib 1", "also upgrades t-real 1 -> 2", "would also remove t-rival", "what else comes with t-unknown")
}

func TestAptAsksNothingAndFinishesWhatWasCutShort(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.WriteFile(t, "/srv/debs/src/t-conf/etc/t.conf", "theirs\n", 0o644)
	h.WriteFile(t, "/srv/debs/src/t-conf/DEBIAN/conffiles", "/etc/t.conf\n", 0o644)
	h.WriteFile(t, "/srv/debs/src/t-conf/DEBIAN/postinst",
		"#!/bin/sh\nread -r answer </dev/tty || read -r answer || echo $DEBIAN_FRONTEND $NEEDRESTART_MODE >/run/unasked\n", 0o755)
	// These two kill dpkg the first time, as a power cut would.
	const dieOnce = "#!/bin/sh\n[ -e /run/calm ] || kill -9 $PPID\n"
	h.WriteFile(t, "/srv/debs/src/t-early/DEBIAN/preinst", dieOnce, 0o755)
	h.WriteFile(t, "/srv/debs/src/t-late/DEBIAN/postinst", dieOnce, 0o755)
	h.Run(t, `echo ours >/etc/t.conf
		for p in conf early late dep unwanted; do mkdeb t-$p 1; done; mkdeb t-unpacked 1 'Depends: t-dep'
		cd /srv/debs; dpkg --unpack t-unpacked-* t-unwanted-*; dpkg -i t-late-* || true; dpkg -i t-early-* || true
		touch /run/calm`)

	redeclare(t, s, `[package("t-" + p) for p in ["conf", "early", "late", "unpacked"]]`+"\n"+`package("t-unwanted", state = "absent")`)
	s.Suilctl(t, "plan").Want(t, 0, "half-installed", "half-configured", "unpacked")
	applyExits(t, s, exitChanged)
	wantOutput(t, h, debs+"; cat /etc/t.conf /run/unasked",
		"ii t-conf 1\nii t-dep 1\nii t-early 1\nii t-late 1\nii t-unpacked 1\nours\nnoninteractive l")

	// What was cut short is not declared.
	h.Run(t, `rm /run/calm; mkdeb t-late 2; mkdeb t-early 2; apt-get update -qq
		cd /srv/debs; dpkg -i t-late-2-* || true; dpkg -i t-early-2-* || true; touch /run/calm`)
	redeclare(t, s, `package("t-conf")`)
	s.Suilctl(t, "plan").Want(t, 0, "interrupted at t-early, t-late")
	applyExits(t, s, exitChanged)
	wantOutput(t, h, "dpkg --audit; ls /var/lib/dpkg/updates", "")
}

func TestAPackageDoesNotStartADaemonThatTheCatalogueGoverns(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	converges(t, s, `
package("nginx-light")
package("memcached")
package("haproxy")
package("postgresql")
package("redis-server")
service("redis", running = False)
service("nginx", running = False)
service("memcached", running = False)
service("postgresql", running = True)
`)
	// nginx is started by invoke-rc.d, PostgreSQL by the same with one more argument, and memcached by deb-systemd-invoke.
	// redis is an alias, which comes with its package.
	wantOutput(t, h, `pg_lsclusters --no-header | grep -o online`, "online")
	wantOutput(t, h, `systemctl is-active haproxy; journalctl -q -u nginx -u memcached -u redis-server; find /usr/sbin -name policy-rc.d`, "active")
	h.AssertNoTrace(t)
}

func TestAnEditAheadOfItsPackageEndsUpInThePackagesFile(t *testing.T) {
	t.Parallel()
	h, s := startAptHost(t)
	h.Run(t, `cd /srv/debs/src; mkdir -p t-a/etc t-a/DEBIAN
		for name in new earlier own; do echo stock=1 >t-a/etc/$name.conf; echo /etc/$name.conf >>t-a/DEBIAN/conffiles; done
		printf '#!/bin/sh\ncp /etc/new.conf /run/started-with\n[ -e /etc/made.conf ] || echo stock=1 >/etc/made.conf\n' >t-a/DEBIAN/postinst
		printf '#!/bin/sh\n[ "$1" != purge ] || rm -f "/etc/made.conf" /etc/other.conf.d\n' >t-a/DEBIAN/postrm; chmod +x t-a/DEBIAN/post*
		mkdeb t-a 1; echo size=2 >/etc/earlier.conf; echo mine=1 >/etc/own.conf`)

	redeclare(t, s, `
file("/etc/new.conf", mode = "0664")
[line(name, path = "/etc/%s.conf" % name, line = "size=2") for name in ["new", "earlier", "own", "other", "made"]]
block("more", path = "/etc/new.conf", content = "more=3")
package("t-a")
command("read", run = "cp /etc/new.conf /run/read", creates = "/run/read")
`)
	s.Suilctl(t, "plan").Want(t, 0)
	s.Suilctl(t, "apply", "--plan", "latest", "--yes").Want(t, 0)
	wantOutput(t, h, "grep -v '^#' /run/read | xargs; stat -c %a /etc/new.conf; cat /run/started-with", "stock=1 size=2 more=3\n664\nstock=1")
	wantOutput(t, h, "cd /etc; cat earlier.conf own.conf other.conf made.conf | xargs; echo *.dpkg-*", "stock=1 size=2 mine=1 size=2 size=2 stock=1 size=2\nown.conf.dpkg-dist")
	applyExits(t, s, exitUnchanged)
}
