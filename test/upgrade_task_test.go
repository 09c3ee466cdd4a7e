package test

import (
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// checkAptUpgrades runs packages.upgrade on a host, and leaves it rebooted.
func checkAptUpgrades(t *testing.T, h *lab.Host, s *lab.Site) {
	t.Helper()
	h.Upload(t, "testdata/mkdeb", "/usr/local/bin/mkdeb", 0o755)
	h.Run(t, `mkdir -p /srv/debs/src/t-app/etc /srv/debs/src/t-app/DEBIAN; cd /srv/debs
		echo 'deb [trusted=yes] copy:/srv/debs ./' >/etc/apt/sources.list
		echo /etc/t-app >src/t-app/DEBIAN/conffiles; echo 1 >src/t-app/etc/t-app
		for name in app fix held kernel old rival skip; do mkdeb t-$name 1; done
		apt-get update -qq; apt-get install -qq t-app t-fix t-held t-kernel t-old t-rival t-skip
		apt-mark hold t-held; apt-mark auto t-fix; echo edited >/etc/t-app

		mv Packages old; mkdeb t-fix 2; mkdir ../debian-security; mv Packages t-fix-2* ../debian-security; mv old Packages
		echo 'deb [trusted=yes] copy:/srv/debian-security ./' >>/etc/apt/sources.list
		echo 2 >src/t-app/etc/t-app; mkdir -p src/t-kernel-2/boot; touch src/t-kernel-2/boot/vmlinuz-99.0.0-1-amd64 /boot/vmlinuz-$(uname -r)
		mkdeb t-app 2; mkdeb t-fix 3; mkdeb t-held 2; mkdeb t-skip 2; mkdeb t-rival 2 'Conflicts: t-old'
		mkdeb t-kernel-2 1; mkdeb t-kernel 2 'Depends: t-kernel-2'`)
	const versions = `dpkg-query -W -f '${Package}=${Version}\n' 't-*' | xargs`
	upgrade := []string{"task", "run", "packages.upgrade", "h1", "--yes", "--param", "reboot=if_needed"}

	boot := h.BootID(t)
	s.Suilctl(t, append(upgrade, "--param", "security_only=true")...).Want(t, 0, "t-fix: 1 -> 2")
	wantOutput(t, h, versions+"; apt-mark showauto 't-*'", "t-app=1 t-fix=2 t-held=1 t-kernel=1 t-old=1 t-rival=1 t-skip=1\nt-fix")
	if h.BootID(t) != boot {
		t.Fatal("the host was rebooted without a need")
	}
	s.Suilctl(t, append(upgrade, "--param", "exclude=[t-sk*]")...).Want(t, 0, "kernel 99.0.0-1-amd64 is installed", "t-held, t-rival")
	wantOutput(t, h, versions+"; cat /etc/t-app", "t-app=2 t-fix=3 t-held=1 t-kernel=2 t-kernel-2=1 t-old=1 t-rival=1 t-skip=1\nedited")
	if h.BootID(t) == boot {
		t.Fatal("the host was not rebooted for its new kernel")
	}
}
