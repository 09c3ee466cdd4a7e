package bolt

import (
	"context"
	"sync"
	"time"

	"suil.dev/suil/server/internal/store"
)

// Only this process can use the file, so signals and jobs live in its memory.

type signals struct {
	mu          sync.Mutex
	subscribers map[string]map[chan struct{}]bool // by topic
}

// Subscribe implements store.Store.
func (s *Store) Subscribe(topic string) (<-chan struct{}, func()) {
	return s.signals.subscribe(topic)
}

func (s *signals) subscribe(topic string) (<-chan struct{}, func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscribers == nil {
		s.subscribers = map[string]map[chan struct{}]bool{}
	}
	if s.subscribers[topic] == nil {
		s.subscribers[topic] = map[chan struct{}]bool{}
	}
	subscriber := make(chan struct{}, 1)
	s.subscribers[topic][subscriber] = true
	return subscriber, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subscribers[topic], subscriber)
		if len(s.subscribers[topic]) == 0 {
			delete(s.subscribers, topic)
		}
	}
}

func (s *signals) send(topics []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		for subscriber := range s.subscribers[topic] {
			wake(subscriber)
		}
	}
}

// wake signals on a channel with room for one, unless a signal is waiting there.
func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

type jobQueue struct {
	mu      sync.Mutex
	waiting []store.Job
	added   chan struct{}
}

func (q *jobQueue) add(jobs ...store.Job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, jobs...)
	wake(q.added)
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
	var inHand sync.WaitGroup
	defer inHand.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.jobs.added:
		}
		for _, job := range s.jobs.take() {
			inHand.Go(func() {
				select {
				case <-ctx.Done():
				case <-time.After(time.Until(job.NotBefore)):
					handle(job)
				}
			})
		}
	}
}

func (t *tx) Notify(topic string) error {
	t.topics = append(t.topics, topic)
	return nil
}

func (t *tx) Enqueue(job store.Job) error {
	t.jobs = append(t.jobs, job)
	return nil
}
