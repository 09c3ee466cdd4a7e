package scale

import (
	"fmt"
	"testing"

	"suil.dev/suil/test/internal/lab"
)

// converged prints how many of the module's groups, users, directories and files a host has.
const converged = `
getent group | grep -c '^team[0-4]:x:300[0-4]:'
getent passwd | grep -c '^app[0-9]:x:200[0-9]:'
stat -c '%n %U %a' /srv/app? | grep -c '^/srv/\(app.\) \1 755$'
find /srv -name '*.conf' -perm 644 | xargs grep -l "^name = $1-" | xargs grep -lx "size = $2" | wc -l
systemctl is-active cron`

// BenchmarkLab has a real suild converge real hosts: first as it does by default, and
// then, with nothing left to change, with every host running at once.
func BenchmarkLab(b *testing.B) {
	l := lab.Start(b, *hosts)
	var names []string
	for _, h := range l.Hosts {
		names = append(names, h.Name)
	}
	s := newSite(b, names)
	s.command = l.Command
	// The hosts share this machine's processors, so they are slow to start executors together.
	s.write(b, "data/common.yaml", "deployment: {ssh_user: admin, timeout: 5m}\n")
	d := s.serve(b, b.TempDir(), "--ssh-config", l.SSHConfig)

	need(b, b.Run("first-apply", func(b *testing.B) {
		d.measure(b, func() { d.suilctl(b, "apply", "--yes") }).reportPer(b, len(names))
	}))
	for _, h := range l.Hosts {
		if got, want := h.Run(b, converged, h.Name, fmt.Sprint(len(names))), "5\n10\n10\n65\nactive"; got != want {
			b.Fatalf("%s has %q, want %q", h.Name, got, want)
		}
	}
	need(b, b.Run("all-at-once", func(b *testing.B) {
		d.measure(b, func() { d.suilctl(b, "apply", "--yes", "--parallel", fmt.Sprint(len(names))) }).reportPer(b, len(names))
	}))
	d.wantConverged(b, len(names))
}
