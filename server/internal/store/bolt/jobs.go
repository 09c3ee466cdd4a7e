package bolt

import (
	"context"
	"sync"
	"time"

	"suil.dev/suil/server/internal/store"
)

// jobQueue lives in memory, since only this process can use the file.
type jobQueue struct {
	mu      sync.Mutex
	waiting []store.Job
	added   chan struct{}
}

func (q *jobQueue) add(jobs ...store.Job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, jobs...)
	select {
	case q.added <- struct{}{}:
	default:
	}
}

func (q *jobQueue) take() []store.Job {
	q.mu.Lock()
	defer q.mu.Unlock()
	jobs := q.waiting
	q.waiting = nil
	return jobs
}

// Work implements store.Store.
func (s *Store) Work(ctx context.Context, handle func(store.Job)) {
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.jobs.added:
		}
		for _, job := range s.jobs.take() {
			running.Go(func() {
				select {
				case <-ctx.Done():
				case <-time.After(time.Until(job.NotBefore)):
					handle(job)
				}
			})
		}
	}
}
