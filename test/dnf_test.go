package test

import (
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// rpms is a script that prints the installed RPMs.
const rpms = `rpm -qa --qf '%{name}-%{version}\n' | sort | xargs`

// installDnf installs the release's dnf and rpm, and makes the host say that it is of the Red Hat family.
func installDnf(t *testing.T, h *lab.Host) {
	t.Helper()
	switch lab.Suite() {
	case lab.Debian11:
		h.Install(t, "dnf", "rpm")
	case lab.DebianTesting:
		h.Install(t, "dnf5", "rpm")
		h.Run(t, "ln -s dnf5 /usr/bin/dnf")
	default:
		h.Install(t, "dnf", "dnf-plugins-core", "rpm")
	}
	h.WriteFile(t, "/etc/rpm/macros", "%_dbpath /var/lib/rpm\n", 0o644)
	// Debian bundles a plugin that makes a repository of all that dnf installs.
	h.WriteFile(t, "/etc/dnf/plugins/local.conf", "[main]\nenabled=0\n", 0o644)
	h.Run(t, `rm /etc/os-release; printf 'ID=rocky\nID_LIKE="rhel fedora"\nVERSION_ID="9.4"\n' >/etc/os-release`)
}

// startDnfHost is startHost, with the command mkrpm and its repository as dnf's only source.
func startDnfHost(t *testing.T) (*lab.Host, *lab.Site) {
	t.Helper()
	h, s := startHost(t)
	h.Install(t, "createrepo-c")
	installDnf(t, h)
	h.Upload(t, "testdata/mkrpm", "/usr/local/bin/mkrpm", 0o755)
	h.WriteFile(t, "/etc/yum.repos.d/test.repo", "[test]\nname=test\nbaseurl=file:///srv/rpms\ngpgcheck=0\n", 0o644)
	return h, s
}

func TestDnfObeysPrioritiesAndKeepsAPackagesOwnConfiguration(t *testing.T) {
	t.Parallel()
	h, s := startDnfHost(t)
	h.WriteFile(t, "/etc/yum.repos.d/vendor.repo", "[vendor]\nname=vendor\nbaseurl=file:///srv/vendor\ngpgcheck=0\npriority=10\n", 0o644)
	h.Run(t, `mkrpm app 1; mkrpm app 2; mv /srv/rpms /srv/vendor; mkrpm app 3; CONFIG=/etc/conf.ini mkrpm conf 1; mkrpm lib 1; mkrpm extra 1
		createrepo_c -q /srv/vendor; createrepo_c -q /srv/rpms; rpm -i /srv/vendor/noarch/app-1-*
		mkrpm local 1 'Epoch: 2' 'Requires: lib' 'Recommends: extra'; mv /srv/rpms/noarch/local-* /root/local.rpm`)
	s.Write(t, "files/local.rpm", h.ReadFile(t, "/root/local.rpm"))

	converges(t, s, `
line("size", path = "/etc/conf.ini", line = "size=2")
package("conf")
package("app", state = "latest")
package("local", source = "site:local.rpm", recommends = False)
`)
	wantOutput(t, h, rpms+"; cat /etc/conf.ini*", "app-2 conf-1 lib-1 local-1\nstock=1\nsize=2")
	applyExits(t, s, exitUnchanged)
}

func TestDnfInstallsHoldsUpgradesAndRemoves(t *testing.T) {
	t.Parallel()
	if lab.Suite() == lab.Debian11 {
		t.Skip("Debian 11 has no versionlock plugin for dnf")
	}
	h, s := startDnfHost(t)
	h.Run(t, `mkrpm pin 1.9 'Epoch: 2'; mkrpm pin 1.10 'Epoch: 2'
		mkrpm lib 1; mkrpm app 1 'Requires: lib'; mkrpm heir 1 'Obsoletes: app < 2'
		mkrpm one 1 'Provides: sole many'; mkrpm two 1 'Provides: many'
		createrepo_c -q /srv/rpms`)

	fails(t, s, `package("many")`, "provided by one, two")
	redeclare(t, s, `package("app")`)
	s.Suilctl(t, "plan").Want(t, 0, "also installs lib 1-1")
	converges(t, s, `package("app.noarch")`+"\n"+`package("sole")`+"\n"+`package("pin", version = "1.10", hold = True)`)
	fails(t, s, `package("lib", state = "absent")`, "is needed by (installed) app")
	fails(t, s, `package("heir")`, "would also remove app")
	wantOutput(t, h, rpms, "app-1 lib-1 one-1 pin-1.10")

	// The cache of the repository is young, and does not have the new package.
	h.Run(t, "mkrpm new 1; mkrpm one 2; createrepo_c -q /srv/rpms")
	converges(t, s, `
package("pin", version = "1.9-1", hold = True)
package("app", state = "absent")
package("lib")
package("new")
`)
	wantOutput(t, h, "{ dnf -qy autoremove; dnf -qy upgrade --exclude one; } >/dev/null; "+rpms, "lib-1 new-1 one-1 pin-1.9")

	converges(t, s, `package("pin", hold = False, state = "latest")`+"\n"+`package("one", state = "latest")`, "hold: true -> false")
	wantOutput(t, h, rpms, "lib-1 new-1 one-2 pin-1.10")

	h.Run(t, `dnf -q versionlock add pin; mkrpm pin 3 'Epoch: 2'; mkrpm lib 2; mkrpm new 2 'Obsoletes: one'; createrepo_c -q /srv/rpms`)
	s.Suilctl(t, "task", "run", "packages.upgrade", "h1", "--yes").Want(t, 0, "lib: 1-1 -> 2-1", "would have to change or go: new")
	wantOutput(t, h, rpms, "lib-2 new-1 one-2 pin-1.10")
}
