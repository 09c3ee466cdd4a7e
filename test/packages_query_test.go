package test

import (
	"strings"
	"testing"
)

func TestRunsRecordTheInstalledPackages(t *testing.T) {
	t.Parallel()
	h, s := startHost(t)
	h.Install(t, "rpm")
	h.Upload(t, "testdata/mkdeb", "/usr/local/bin/mkdeb", 0o755)
	// recorded compares Suil's list with one from the host's own tool.
	recorded := func(script string) {
		t.Helper()
		_, got, _ := strings.Cut(s.Suilctl(t, "packages", "h1", "--csv").Want(t, 0).Stdout, "\n")
		if want := h.Run(t, script+" | LC_ALL=C sort -t, -k1,1 -k3,3"); strings.TrimSpace(got) != want {
			t.Errorf("Suil has recorded\n%s\nand the host has\n%s", got, want)
		}
	}
	const dpkgs = `dpkg-query -W -f '${db:Status-Status} ${Package},${Architecture},${Version}\n' | sed -n 's/^installed //p'`

	// The list is that after the run's changes, also if the run then fails.
	h.Run(t, "mkdir /srv/debs; mkdeb t-a 1:2.0~rc1-1")
	fails(t, s, `
command("install", run = "dpkg -i /srv/debs/t-a-*.deb", unless = "dpkg -s t-a")
command("last", run = "false", unless = "false")
`)
	recorded(dpkgs)
	s.Suilctl(t, "query", "--package", "t-a<1:2.0").Want(t, 0, "h1", "t-a 1:2.0~rc1-1")

	// A plan notices what was done by hand, here with rpm.
	h.Upload(t, "testdata/mkrpm", "/usr/local/bin/mkrpm", 0o755)
	h.WriteFile(t, "/etc/rpm/macros", "%_dbpath /var/lib/rpm\n", 0o644)
	h.Run(t, `ln -s /bin/false /usr/bin/dnf; rm /etc/os-release; printf 'ID=rocky\nID_LIKE=rhel\nVERSION_ID=9\n' >/etc/os-release`)
	redeclare(t, s, "pass")
	for _, version := range []string{"1.9", "1.10"} {
		h.Run(t, `mkrpm kernel "$1" 'Epoch: 2'; rpm -i /srv/rpms/noarch/kernel-"$1"-*`, version)
		s.Suilctl(t, "plan").Want(t, 0)
		recorded(`rpm -qa --qf '%{name},%{arch},%{epoch}:%{version}-%{release}\n'`)
	}
	s.Suilctl(t, "query", "--package", "kernel>2:1.9").Want(t, 0, "  kernel 2:1.10-1\n")
}
