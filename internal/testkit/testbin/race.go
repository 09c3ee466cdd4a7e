package testbin

import (
	"path/filepath"
	"testing"
)

const raceSuild = "suild-race"

var buildRaceSuild = once(raceSuild, []string{"CGO_ENABLED=1"}, "-race", "./server/cmd/suild")

// RaceSuild returns the path of a suild that is built with the race detector, which
// needs a C compiler. An ordinary executor is in the same folder.
func RaceSuild(tb testing.TB) string {
	tb.Helper()
	Executor(tb)
	dir, err := buildRaceSuild()
	if err != nil {
		tb.Fatalf("building %s: %v", raceSuild, err)
	}
	return filepath.Join(dir, raceSuild)
}
