package upgrade_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/testpg"
)

var (
	recordTo    = flag.String("record", "", "write new fixtures to this `folder`; record.sh sets it")
	releasedDir = flag.String("programs", "", "the `folder` of the suilctl and suild that write them")
)

// unportable matches the lines of a dump that need its role, or a psql or PostgreSQL as new as its own.
var unportable = regexp.MustCompile(`(?m)^(\\(un)?restrict .*|ALTER .* OWNER TO .*|SET transaction_timeout .*)\n`)

// TestRecord makes a release's fixtures, and checks them with that release's own programs.
func TestRecord(t *testing.T) {
	if *recordTo == "" {
		t.Skip("record.sh runs this")
	}
	if must(os.Hostname())(t) != "fixture" {
		t.Fatal("the fixtures would describe this machine\n  hint: run record.sh")
	}
	t.Run("bolt", func(t *testing.T) {
		record(t, "", boltAnswers, func(s *server) {
			writeGzip(t, filepath.Join(*recordTo, boltFile), must(os.ReadFile(filepath.Join(s.state, "store.db")))(t))
		}, func(t *testing.T) *server { t.Helper(); return loadBolt(t, *releasedDir, *recordTo) })
	})
	t.Run("postgres", func(t *testing.T) {
		pg := testpg.Start(t)
		record(t, pg.Database(t), postgresAnswers, func(s *server) {
			// Both are sealed to store.key, which is not kept.
			for _, name := range []string{"certificate authority", "key proof"} {
				if s.query("DELETE FROM suil_records WHERE name = '"+name+"' RETURNING 1") != "1" {
					t.Fatalf("the %s is not where it was, and must not stay in the dump", name)
				}
			}
			writeGzip(t, filepath.Join(*recordTo, postgresFile), []byte(unportable.ReplaceAllString(pg.Dump(t, s.database), "")))
		}, func(t *testing.T) *server { t.Helper(); return loadPostgres(t, *releasedDir, *recordTo, pg) })
	})
}

// record fills a store and saves it. The answers come from a copy of what was saved, as a later test's will.
func record(t *testing.T, database, answersFile string, save func(*server), load func(*testing.T) *server) {
	t.Helper()
	var r recording
	step := func(name string, do func(*testing.T, *nodes)) {
		if !t.Run(name, func(t *testing.T) { do(t, startNodes(t)) }) {
			t.FailNow()
		}
	}
	step("fill", func(t *testing.T, n *nodes) {
		t.Helper()
		n.open()
		h := makeHistory(newServer(t, *releasedDir, database))
		version := must(h.command("suild", "version").Output())(t)
		r = recording{Version: strings.TrimSpace(string(version)), StoppedAt: time.Now().UTC(), KeyedRun: h.keyedRun}
		save(h.server)
	})
	step("ask", func(t *testing.T, n *nodes) {
		t.Helper()
		s := load(t).inPlace(n)
		s.start()
		for _, q := range questionsFor(s, r) {
			r.Answers = append(r.Answers, s.ask(q, r.StoppedAt))
		}
		writeGzip(t, filepath.Join(*recordTo, answersFile), must(json.Marshal(r))(t))
	})
	step("check", func(t *testing.T, n *nodes) { t.Helper(); checkWhole(load(t).inPlace(n), n, r) })
}

// questionsFor returns questions that between them read all that the API shows of a store.
func questionsFor(s *server, r recording) []question {
	questions := []question{{Audit: true}}
	add := func(args ...string) { questions = append(questions, question{Suilctl: args}) }
	for _, command := range []string{
		"status", "stale", "coverage", "nodes", "facts --cached", "pause --list", "token list", "original cache1",
		"revisions --limit 0", "pushes --limit 0", "runs list --limit 0", "runs list --limit 0 --scheduled", "runs list --limit 0 --node web2",
		"rows --limit 0", "rows web1 --limit 0", "drift --limit 0", "drift db1", "events --limit 0",
		"usage --period 2026-01", "usage --period " + r.StoppedAt.Format("2006-01"),
		"query --fact hostname=fixture", "query --resource */motd", "query --resource */motd --history --limit 0",
	} {
		add(strings.Fields(command)...)
	}
	for _, revision := range list[struct{ ID string }](s, "revisions", "--limit", "0") {
		add("catalog", "web1", "--revision", revision.ID)
	}
	runs := list[run](s, "runs", "list", "--limit", "0", "--scheduled")
	runs = slices.DeleteFunc(runs, func(run run) bool { return run.StartedAt.After(r.StoppedAt) })
	for _, run := range runs {
		add("runs", "show", run.ID[len(run.ID)-12:])
		add("runs", "watch", run.ID)
	}
	// The oldest has expired. After it come a command, and the first rollout's plan and apply.
	plan, apply := runs[len(runs)-3].ID, runs[len(runs)-4].ID
	add("runs", "diff", plan, apply)
	add("runs", "diff", apply, r.KeyedRun)
	add("rows", "--job", apply)
	for _, row := range list[row](s, "rows", "--limit", "0") {
		if row.ReportRef != "" && row.StartedAt.Before(r.StoppedAt) {
			add("runs", "show", row.ReportRef)
		}
	}
	if s.database != "" {
		for _, table := range []string{"accounts", "resources", "convergence_runs", "usage_events"} {
			questions = append(questions, question{Table: table})
		}
	}
	return questions
}
