package postgres_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"suil.dev/suil/internal/testkit/testpg"
	"suil.dev/suil/server/internal/store"
	"suil.dev/suil/server/internal/store/postgres"
)

// heldJob is a job whose handler returns when end is closed, or its server is stopped.
type heldJob struct {
	store.Job
	end chan struct{}
}

// work starts a server that passes each of its jobs to the test.
func work(t *testing.T, s *postgres.Store) (taken <-chan heldJob, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	jobs := make(chan heldJob, 10)
	var working sync.WaitGroup
	working.Go(func() {
		s.Work(ctx, func(job store.Job) {
			held := heldJob{job, make(chan struct{})}
			jobs <- held
			select {
			case <-held.end:
			case <-ctx.Done():
			}
		})
	})
	stop = func() { cancel(); working.Wait() }
	t.Cleanup(stop)
	return jobs, stop
}

func enqueue(t *testing.T, s store.Store) {
	t.Helper()
	check(t, s.Update(t.Context(), func(tx store.Tx) error { return tx.Enqueue(store.Job{Kind: store.JobNode, Run: "r", Node: "n"}) }))
}

func awaitAnswer(t *testing.T, url, sql, want string) {
	t.Helper()
	for query(t, url, sql) != want {
		time.Sleep(50 * time.Millisecond)
	}
}

func TestALeaseIsRenewedWhileEveryConnectionIsBusy(t *testing.T) {
	t.Parallel()
	url := testpg.Start(t).Database(t)
	s := open(t, url+"&pool_max_conns=3", 6*time.Second)
	taken, _ := work(t, s)
	enqueue(t, s)
	<-taken

	var busy, reading sync.WaitGroup
	release := make(chan struct{})
	defer reading.Wait()
	defer close(release)
	for range 3 {
		busy.Add(1)
		reading.Go(func() { _ = s.View(t.Context(), func(store.Reader) error { busy.Done(); <-release; return nil }) })
	}
	busy.Wait()
	since := query(t, url, "SELECT now()::text")
	awaitAnswer(t, url, "SELECT count(*) FROM suil_leases WHERE renewed_at > '"+since+"'", "1")
}

func TestAServerThatLostItsLeaseCannotCompleteTheNextAttempt(t *testing.T) {
	t.Parallel()
	url := testpg.Start(t).Database(t)
	s := open(t, url, 3*time.Second)
	taken, _ := work(t, s)
	enqueue(t, s)
	first := <-taken

	// The first job's renewals now have no effect, as if its server were frozen.
	query(t, url, `CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.renewed_at = OLD.renewed_at; RETURN NEW; END'`)
	query(t, url, `CREATE TRIGGER stall BEFORE UPDATE ON suil_leases FOR EACH ROW WHEN (OLD.job = 1) EXECUTE FUNCTION stall()`)
	if second := <-taken; !second.Abandoned || second.Node != "n" {
		t.Errorf("the second attempt is %+v", second)
	}
	<-first.Lost
	close(first.end)
	awaitAnswer(t, url, "SELECT count(*) FROM river_job WHERE finalized_at IS NOT NULL", "1")
	if got := query(t, url, "SELECT count(*) FROM river_job WHERE state = 'running'"); got != "1" {
		t.Errorf("%s jobs are running, want the second attempt", got)
	}
}

func TestAJobThatAStoppingServerCutShortGoesToAnother(t *testing.T) {
	t.Parallel()
	url := testpg.Start(t).Database(t)
	first := open(t, url, 0)
	taken, stop := work(t, first)
	enqueue(t, first)
	<-taken
	stop()
	taken, _ = work(t, open(t, url, 0))
	if job := <-taken; !job.Abandoned {
		t.Errorf("the second server got %+v", job)
	}
}
