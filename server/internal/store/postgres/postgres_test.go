package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/ledgerrow"
	"suil.dev/suil/server/internal/store/postgres"
	"suil.dev/suil/server/internal/testkit/storetest"
)

func options(account string, lease time.Duration) postgres.Options {
	return postgres.Options{Account: account, Lease: lease, Log: slog.New(slog.DiscardHandler)}
}

func open(t *testing.T, url string, lease time.Duration) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url, options("acme", lease))
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func query(t *testing.T, url, sql string) string {
	t.Helper()
	out, err := testpg.Query(url, sql)
	check(t, err)
	return out
}

func TestConformance(t *testing.T) {
	server := testpg.Start(t)
	storetest.Run(t, func(t *testing.T) storetest.Database {
		t.Helper()
		url := server.Database(t)
		return func(account uuid.UUID) (store.Store, error) {
			return postgres.Open(t.Context(), url, options(account.String(), 0))
		}
	})
}

func TestServersStartTogetherAndRefuseANewerFormat(t *testing.T) {
	t.Parallel()
	server := testpg.Start(t)
	url := server.Database(t)
	var starting sync.WaitGroup
	for range 4 {
		starting.Go(func() {
			s, err := postgres.Open(t.Context(), url, options("acme", 0))
			if err != nil {
				t.Error(err)
				return
			}
			s.Close()
		})
	}
	starting.Wait()

	query(t, url, "INSERT INTO suil_format (version) VALUES (999)")
	if _, err := postgres.Open(t.Context(), url, options("other", 0)); err == nil || !strings.Contains(fault.Text(err), "format 999") {
		t.Errorf("Open returned %v", err)
	}
	if got := query(t, url, "SELECT name FROM accounts"); got != "acme" {
		t.Errorf("the accounts are %q", got)
	}
}

func TestErrorsDoNotShowThePassword(t *testing.T) {
	for _, url := range []string{"postgres://u:hunter2@/db?host=" + t.TempDir(), "postgres://u:hunter2%zz@127.0.0.1:x/db"} {
		if _, err := postgres.Open(t.Context(), url, options("acme", 0)); err == nil || strings.Contains(fault.Text(err), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}

func TestLedgerIsPlainSQLAndKeepsItsRules(t *testing.T) {
	t.Parallel()
	url := testpg.Start(t).Database(t)
	s := open(t, url, 0)
	row := &suilv1.ConvergenceRun{
		Id: ledgerrow.NewID(), AccountId: s.Account().String(), ResourceId: ledgerrow.MachineID(s.Account(), "web1"), Node: "web1",
		Tool: suilv1.Tool_TOOL_SUIL, Trigger: suilv1.Trigger_TRIGGER_PUSH, TriggeredBy: "user:ops", ConfigRevision: "r1",
		StartedAt: timestamppb.Now(), FinishedAt: timestamppb.Now(), Status: suilv1.ConvergenceStatus_CONVERGENCE_STATUS_FAILED,
		Failure: &suilv1.Failure{Reason: suilv1.FailureReason_FAILURE_REASON_APPLY, Message: "a\x00'b"},
	}
	check(t, s.Update(t.Context(), func(tx store.Tx) error { return tx.PutRow(row) }))
	got := query(t, url, `SELECT a.name, r.name, kind, tool, trigger, status, failure_reason, failure_message, resources_total IS NULL
		FROM convergence_runs JOIN resources r ON r.id = resource_id JOIN accounts a ON a.id = r.account_id`)
	if want := "acme|web1|server|suil|push|failed|apply|a\uFFFD'b|t"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	insert := func(values string) error {
		_, err := testpg.Query(url, fmt.Sprintf(`INSERT INTO convergence_runs (id, account_id, resource_id, started_at, finished_at,
			tool, trigger, triggered_by, config_revision, noop, status, resources_total, resources_changed, resources_failed)
			VALUES ('%s', '%s', '%s', now(), %s)`, ledgerrow.NewID(), row.GetAccountId(), row.GetResourceId(), values))
		return err
	}
	const valid = "now(), 'chef', 'interval', 'user:x', 'r', false, 'changed', 3, 2, 1"
	check(t, insert(valid))
	for _, edit := range [][2]string{
		{"now()", "NULL"}, {"now()", "now() - interval '1s'"}, {"'changed'", "NULL"}, {"'changed'", "'noop'"}, {"false", "true"},
		{"chef", "make"}, {"interval", "whim"}, {"user:x", "x"}, {"'r'", "''"}, {"3,", "2,"}, {"2,", "-1,"},
	} {
		if err := insert(strings.Replace(valid, edit[0], edit[1], 1)); err == nil || !strings.Contains(fault.Text(err), "check constraint") {
			t.Errorf("%s for %s: got %v", edit[1], edit[0], err)
		}
	}
	if _, err := testpg.Query(url, "UPDATE convergence_runs SET config_revision = 'r2'"); err == nil || !strings.Contains(fault.Text(err), "never edited") {
		t.Errorf("editing a finished row: got %v", err)
	}
	rows, err := store.Get(t.Context(), s, func(r store.Reader) ([]*suilv1.ConvergenceRun, error) {
		return r.MachineRows(row.GetResourceId(), store.Page[string]{Limit: 5})
	})
	if err != nil || len(rows) != 2 || rows[0].GetTool() != suilv1.Tool_TOOL_CHEF {
		t.Errorf("with a row from SQL, the machine has %v, %v", rows, err)
	}
}

// count adds one to a counter, so that a write which is lost or repeated shows.
func count(tx store.Tx) error {
	total, err := store.Optional(tx.HostKey("counter"))
	return errors.Join(err, tx.PutHostKey("counter", total+"."), tx.Notify("counted"))
}

func TestUpdatesOfSeveralServersHappenOnceAcrossCrashes(t *testing.T) {
	t.Parallel()
	server := testpg.Start(t)
	url := server.Database(t)
	stores := []*postgres.Store{open(t, url, time.Minute), open(t, url, time.Minute)}
	counted, cancel := stores[0].Subscribe("counted")
	defer cancel()

	var writing sync.WaitGroup
	var updates atomic.Int32
	var enough atomic.Bool
	for _, s := range stores {
		writing.Go(func() {
			for !enough.Load() {
				updates.Add(1)
				if err := s.Update(t.Context(), count); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 5 {
		for range 20 {
			<-counted
		}
		server.Crash()
		server.Boot(t)
	}
	<-counted
	enough.Store(true)
	writing.Wait()
	if total := query(t, url, "SELECT length(value) FROM suil_records"); total != fmt.Sprint(updates.Load()) {
		t.Errorf("%d updates counted %s", updates.Load(), total)
	}

	later, cancel := stores[0].Subscribe("later")
	defer cancel()
	check(t, stores[1].Update(t.Context(), func(tx store.Tx) error { return tx.Notify("later") }))
	<-later
}

func TestCommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	t.Parallel()
	url := testpg.Start(t).Database(t)
	s := open(t, url, time.Minute)
	// A commit that waits for a standby has taken effect, though its client hears nothing.
	query(t, url, "ALTER SYSTEM SET synchronous_standby_names = 'absent'")
	query(t, url, "SELECT pg_reload_conf()")
	const cut = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	for updates, wasCut := 1, false; !wasCut; updates++ { // The setting takes a moment.
		done := make(chan error, 1)
		go func() { done <- s.Update(t.Context(), count) }()
		for len(done) == 0 {
			wasCut = query(t, url, cut) != "0" || wasCut
		}
		check(t, <-done)
		if total := query(t, url, "SELECT length(value) FROM suil_records"); total != fmt.Sprint(updates) {
			t.Fatalf("%d updates counted %s", updates, total)
		}
	}
}

func TestJobMovesToAnotherServerWhenItsLeaseRunsOut(t *testing.T) {
	t.Parallel()
	server := testpg.Start(t)
	url := server.Database(t)
	const lease = 3 * time.Second
	ctx, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()

	first, taken := open(t, url, lease), make(chan store.Job, 1)
	working.Go(func() {
		first.Work(ctx, func(job store.Job) {
			taken <- job
			<-job.Lost
		})
	})
	check(t, first.Update(ctx, func(tx store.Tx) error { return tx.Enqueue(store.Job{Kind: store.JobNode, Run: "r", Node: "n"}) }))
	job := <-taken
	if job.Abandoned {
		t.Error("a new job is abandoned")
	}

	server.Crash()
	<-job.Lost
	if err := first.Update(ctx, count); fault.CodeOf(err) != fault.Unavailable {
		t.Errorf("without the database, an update returned %v", err)
	}
	stop()
	working.Wait()

	server.Boot(t)
	ctx, stop = context.WithCancel(t.Context())
	defer stop()
	second := open(t, url, lease)
	working.Go(func() { second.Work(ctx, func(job store.Job) { taken <- job }) })
	if job := <-taken; !job.Abandoned || job.Node != "n" {
		t.Errorf("the second server got %+v", job)
	}
}
