package upgrade_test

import (
	"bytes"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/internal/testkit/testpg"
)

// firstRelease has the oldest format, so opening its stores takes every migration.
const firstRelease = "testdata/267261a"

// launch starts suild, and does not wait for it to listen.
func (s *server) launch() {
	s.Helper()
	s.process = s.suild("--listen", "127.0.0.1:0", "--credentials", credentialsDir, "--retention", forever)
	check(s.T, s.process.Start())
}

func TestABoltMigrationSurvivesBeingKilled(t *testing.T) {
	programs := must(testbin.Build(testbin.SuilExecutor, testbin.Suilctl, testbin.Suild))(t)
	n, s := startNodes(t), loadBolt(t, programs, firstRelease)
	path := filepath.Join(s.state, "store.db")
	released := must(os.ReadFile(path))(t)

	// The migration's pages are the first that suild writes. It is killed as they appear,
	// which is usually before the page that commits them.
	s.launch()
	for deadline := time.Now().Add(time.Minute); bytes.Equal(must(os.ReadFile(path))(t), released); {
		if time.Now().After(deadline) {
			t.Fatal("suild wrote nothing")
		}
	}
	s.stop(syscall.SIGKILL)
	checkWhole(s, n, readRecording(t, filepath.Join(firstRelease, boltAnswers)))
}

func TestAPostgresMigrationSurvivesBeingKilled(t *testing.T) {
	programs := must(testbin.Build(testbin.SuilExecutor, testbin.Suilctl, testbin.Suild))(t)
	n, s := startNodes(t), loadPostgres(t, programs, firstRelease, testpg.Start(t))

	// The migration stalls when it comes to the last node's record, with the others moved.
	s.query(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END'`)
	s.query(`CREATE TRIGGER stall BEFORE INSERT ON suil_records FOR EACH ROW WHEN (NEW.name = 'machine' AND NEW.key = 'web2') EXECUTE FUNCTION stall()`)
	blocker := must(pgx.Connect(t.Context(), s.database))(t)
	must(blocker.Exec(t.Context(), `SELECT pg_advisory_lock(7)`))(t)
	s.launch()
	await(t, "the migration stalls", func() bool { return s.query(`SELECT count(*) FROM pg_locks WHERE objid = 7 AND NOT granted`) == "1" })
	s.stop(syscall.SIGKILL)
	check(t, blocker.Close(t.Context()))

	if got := s.query(`SELECT max(version) || ' ' || (SELECT count(*) FROM suil_records WHERE name = 'machine') FROM suil_format`); got != "1 0" {
		t.Errorf("the format and the number of machines are %s, want 1 0", got)
	}
	checkWhole(s, n, readRecording(t, filepath.Join(firstRelease, postgresAnswers)))
}
