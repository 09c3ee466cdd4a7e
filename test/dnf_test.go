package test

import "testing"

// rpms is a script that prints the installed RPMs.
const rpms = `rpm -qa --qf '%{name}-%{version}\n' | sort | xargs`

func TestDnfInstallsHoldsUpgradesAndRemoves(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	h.Install(t, "dnf", "dnf-plugins-core", "rpm", "createrepo-c")
	h.Upload(t, "testdata/mkrpm", "/usr/local/bin/mkrpm", 0o755)
	h.WriteFile(t, "/etc/rpm/macros", "%_dbpath /var/lib/rpm\n", 0o644)
	h.WriteFile(t, "/etc/yum.repos.d/test.repo", "[test]\nname=test\nbaseurl=file:///srv/rpms\ngpgcheck=0\n", 0o644)
	// Debian bundles a plugin that makes a repository of all that dnf installs.
	h.WriteFile(t, "/etc/dnf/plugins/local.conf", "[main]\nenabled=0\n", 0o644)
	h.Run(t, `rm /etc/os-release; printf 'ID=rocky\nID_LIKE="rhel fedora"\nVERSION_ID="9.4"\n' >/etc/os-release
		mkrpm pin 1.9 'Epoch: 2'; mkrpm pin 1.10 'Epoch: 2'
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
	wantOutput(t, h, "dnf -qy autoremove; dnf -qy upgrade --exclude one; "+rpms, "lib-1 new-1 one-1 pin-1.9")

	converges(t, s, `package("pin", hold = False)`+"\n"+`package("one", state = "latest")`)
	wantOutput(t, h, "dnf -qy upgrade pin >/dev/null; "+rpms, "lib-1 new-1 one-2 pin-1.10")
}
