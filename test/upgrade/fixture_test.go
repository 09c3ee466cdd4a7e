package upgrade_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/testpg"
)

// The files of a release's folder.
const (
	boltFile        = "bolt.db.gz"
	boltAnswers     = "bolt.answers.json.gz"
	postgresFile    = "postgres.sql.gz"
	postgresAnswers = "postgres.answers.json.gz"
)

// A recording is what a release said about one of its stores.
type recording struct {
	// Version is what suild version printed.
	Version string `json:"version"`
	// StoppedAt is later than all that happened in the store.
	StoppedAt time.Time `json:"stopped_at"`
	// KeyedRun is the id of the run that keyedApply started.
	KeyedRun string   `json:"keyed_run"`
	Answers  []answer `json:"answers"`
}

// keyedApply is the command whose idempotency key is in the stores.
var keyedApply = []string{"apply", "db1", "--yes", "--idempotency-key", "deploy-2"}

func readRecording(t *testing.T, path string) (r recording) {
	t.Helper()
	check(t, json.Unmarshal(readGzip(t, path), &r))
	return r
}

// loadBolt returns a server, not yet started, on a copy of a release's bbolt store.
func loadBolt(t *testing.T, programs, release string) *server {
	t.Helper()
	s := newServer(t, programs, "")
	write(t, filepath.Join(s.state, "store.db"), string(readGzip(t, filepath.Join(release, boltFile))))
	return s
}

// loadPostgres is loadBolt for its dump.
func loadPostgres(t *testing.T, programs, release string, pg *testpg.Server) *server {
	t.Helper()
	s := newServer(t, programs, pg.Database(t))
	psql := exec.Command("psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", s.database)
	psql.Stdin = bytes.NewReader(readGzip(t, filepath.Join(release, postgresFile)))
	mustRun(t, psql)
	return s
}

func mustRun(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}
