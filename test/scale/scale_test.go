// Package scale measures suilctl and suild, as programs, at the size of a large
// fleet. `make bench-scale` runs it, and docs/reference/scale.md has the figures.
//
// A benchmark's sub-benchmarks are steps that depend on each other, so it must
// be run whole and with -benchtime=1x.
package scale

import (
	"flag"
	"testing"
)

var (
	nodes  = flag.Int("nodes", 10_000, "how many nodes the site has")
	rounds = flag.Int("rounds", 3, "how many rounds of the schedule to measure")
	rate   = flag.Float64("rate", 56, "how many node runs a second the schedule asks for")
	rows   = flag.Int("rows", 1_000_000, "how many rows the ledger has")
	quiet  = flag.Int("quiet", 4000, "how many quiet runs to measure on each store")
	hosts  = flag.Int("hosts", 200, "how many lab hosts to boot")
)

// need ends a benchmark if a step has failed that the later ones depend on.
func need(b *testing.B, passed bool) {
	b.Helper()
	if !passed {
		b.FailNow()
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
