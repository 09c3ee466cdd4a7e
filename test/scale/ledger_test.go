package scale

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/internal/testkit/testpg"
)

// BenchmarkLedger asks a real suild about a made-up history.
func BenchmarkLedger(b *testing.B) {
	s, state := backfill(b)
	ask(b, s.serve(b, state))
}

// BenchmarkPostgres is BenchmarkLedger, once the history has been migrated.
func BenchmarkPostgres(b *testing.B) {
	database := testpg.Start(b).Database(b)
	s, state := backfill(b)
	if out, err := s.program(b, testbin.Suild, "migrate", "--state", state, "--store", database).CombinedOutput(); err != nil {
		b.Fatalf("suild migrate: %v\n%s", err, out)
	}
	_, err := testpg.Query(database, "ANALYZE") // As autovacuum soon would.
	check(b, err)
	ask(b, s.serve(b, state, "--store", database))
}

// backfill returns a site, and a state folder with a history of its nodes.
func backfill(b *testing.B) (_ *site, state string) {
	b.Helper()
	names, state := nodeNames(*nodes), b.TempDir()
	cmd := exec.Command("go", "run", "suil.dev/suil/server/internal/testkit/backfill", "-state", state, "-rows", fmt.Sprint(*rows))
	cmd.Stdin = strings.NewReader(strings.Join(names, "\n"))
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("backfill: %v\n%s", err, out)
	}
	return newSite(b, names), state
}

func ask(b *testing.B, d *server) {
	b.Helper()
	d.wantConverged(b, *nodes)
	for _, question := range []struct{ command, want string }{
		{"status", fmt.Sprint(*nodes)},
		{"status n00001", "converged"},
		{"drift", "corrected"},
		{"drift n00001", "n00001"},
		{"drift --label rack=r0", "n00001"},
		{"runs list", "user:"},
		{"runs list --scheduled", "schedule:"},
		{"runs list --node n00001", "user:"},
		{"rows n00001", "n00001"},
	} {
		b.Run(question.command, func(b *testing.B) {
			const times = 3
			var client time.Duration
			c := d.measure(b, func() {
				for range times {
					out, ended := d.suilctl(b, strings.Fields(question.command)...)
					if !strings.Contains(out, question.want) {
						b.Fatalf("the answer lacks %q:\n%s", question.want, tail(out))
					}
					client += ended.UserTime() + ended.SystemTime()
				}
			})
			b.ReportMetric(float64(c.wall.Nanoseconds())/times, "ns/op")
			b.ReportMetric(1000*c.cpu.Seconds()/times, "suild-cpu-ms")
			b.ReportMetric(1000*client.Seconds()/times, "suilctl-cpu-ms")
		})
	}
}
