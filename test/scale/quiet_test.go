package scale

import (
	"testing"

	"suil.dev/suil/internal/testkit/testpg"
)

// BenchmarkQuiet measures what the scheduled runs of a converged fleet add to each store. The
// fleet is small, so that each node has many runs, as it would over months.
func BenchmarkQuiet(b *testing.B) {
	b.Run("bbolt", func(b *testing.B) { keepQuiet(b) })
	b.Run("PostgreSQL", func(b *testing.B) { keepQuiet(b, "--store", testpg.Start(b).Database(b)) })
}

func keepQuiet(b *testing.B, flags ...string) {
	b.Helper()
	const count = 20
	f, s := simulate(b, count)
	f.server = s.serve(b, b.TempDir(), flags...)
	f.suilctl(b, "apply", "--yes")
	f.schedule(b, true)
	need(b, b.Run("first", func(b *testing.B) { f.hold(b, *quiet/4) })) // The store gets its working space.
	b.Run("later", func(b *testing.B) { f.hold(b, *quiet) })
}
