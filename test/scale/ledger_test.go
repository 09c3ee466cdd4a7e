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
	d := s.serve(b, state)
	ask(b, d)
	shrink(b, d)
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
	d := s.serve(b, state, "--store", database)
	ask(b, d)
	shrink(b, d, "--store", database)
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

// shrink restarts a server with a row retention that nearly all its rows are past, and then gives the space back.
func shrink(b *testing.B, d *server, flags ...string) {
	b.Helper()
	usage, _ := d.suilctl(b, "usage", "--json")
	d.kill()
	began := time.Now()
	d = d.serve(b, d.state, append(flags, "--row-retention", "1m")...)
	need(b, b.Run("row-retention", func(b *testing.B) {
		last := nodeNames(*nodes)[*nodes-1] // Machines are swept by name.
		for b.Loop() {
			d.await(b, func() bool {
				time.Sleep(time.Second)
				out, _ := d.suilctl(b, "rows", last, "--csv", "--limit", "2")
				return strings.Count(out, "\n") == 2
			})
		}
		b.ReportMetric(float64(time.Since(began).Nanoseconds()), "ns/op")
		b.ReportMetric(d.cpu(b).Seconds(), "suild-cpu-s")
	}))
	d.wantConverged(b, *nodes)
	if after, _ := d.suilctl(b, "usage", "--json"); after != usage {
		b.Fatalf("the usage was %s, and is %s", usage, after)
	}
	d.kill()

	b.Run("compact", func(b *testing.B) {
		before := d.stored(b)
		for b.Loop() {
			if d.database != "" {
				_, err := testpg.Query(d.database, "VACUUM FULL")
				check(b, err)
			} else if out, err := d.program(b, testbin.Suild, "compact", "--state", d.state).CombinedOutput(); err != nil {
				b.Fatalf("suild compact: %v\n%s", err, out)
			}
		}
		b.ReportMetric(float64(before)/1e6, "before-MB")
		b.ReportMetric(float64(d.stored(b))/1e6, "after-MB")
	})
}
