package storetest

import (
	"context"
	"errors"
	"sync"
	"time"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/store"
)

var errRefused = errors.New("refused")

func (s *suite) rollback() {
	err := s.store.Update(s.Context(), func(tx store.Tx) error {
		return errors.Join(tx.PutHostKey("a", "key"), errRefused)
	})
	if !errors.Is(err, errRefused) {
		s.Errorf("Update returned %v", err)
	}
	expect(s, "", func(r store.Reader) (string, error) { return store.Optional(r.HostKey("a")) })
}

// serial has many writers add one to a counter at once. A third of them then fail.
func (s *suite) serial() {
	const writers = 60
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			var want error
			if i%3 == 0 {
				want = errRefused
			}
			err := s.store.Update(s.Context(), func(tx store.Tx) error {
				facts, err := store.Optional(tx.Facts("counter"))
				return errors.Join(err, tx.PutFacts("counter", &suilv1.Facts{Cpus: facts.GetCpus() + 1}), want)
			})
			if !errors.Is(err, want) {
				s.Errorf("writer %d got %v, want %v", i, err, want)
			}
		})
	}
	group.Wait()
	expect(s, &suilv1.Facts{Cpus: writers * 2 / 3}, func(r store.Reader) (*suilv1.Facts, error) { return r.Facts("counter") })
}

func (s *suite) dispatch() {
	failed, unsubscribeFailed := s.store.Subscribe("failed")
	defer unsubscribeFailed()
	committed, unsubscribe := s.store.Subscribe("committed")
	defer unsubscribe()

	err := s.store.Update(s.Context(), func(tx store.Tx) error {
		return errors.Join(tx.Notify("failed"), tx.Enqueue(store.Job{Kind: store.JobPrepare, Run: "failed"}), errRefused)
	})
	if !errors.Is(err, errRefused) {
		s.Errorf("Update returned %v", err)
	}
	due := time.Now().Add(200 * time.Millisecond)
	s.update(func(tx store.Tx) error {
		return tx.Enqueue(store.Job{Kind: store.JobNode, Run: "committed", Node: "a", NotBefore: due})
	})
	putAll(s, store.Tx.Notify, "committed")
	putAll(s, store.Tx.Notify, "committed") // Nobody has received the first.
	<-committed

	ctx, stop := context.WithCancel(s.Context())
	s.store.Work(ctx, func(job store.Job) {
		defer stop()
		if job.Kind != store.JobNode || job.Run != "committed" || job.Node != "a" || time.Now().Before(due) {
			s.Errorf("got the job %+v at %v", job, time.Now())
		}
	})
	select {
	case <-failed:
		s.Error("a failed update sent its signal")
	default:
	}
}
