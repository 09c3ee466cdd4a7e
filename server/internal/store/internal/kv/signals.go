package kv

import "sync"

// Signals passes a store's signals on to this process's subscribers. The zero
// value is ready to use.
type Signals struct {
	mu          sync.Mutex
	subscribers map[string]map[chan struct{}]bool // by topic
}

// Subscribe implements store.Store.
func (s *Signals) Subscribe(topic string) (<-chan struct{}, func()) {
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

// Send signals the subscribers of topics.
func (s *Signals) Send(topics ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range topics {
		wake(s.subscribers[topic])
	}
}

// SendAll signals every subscriber.
func (s *Signals) SendAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, subscribers := range s.subscribers {
		wake(subscribers)
	}
}

func wake(subscribers map[chan struct{}]bool) {
	for subscriber := range subscribers {
		select {
		case subscriber <- struct{}{}:
		default: // A signal is waiting there already.
		}
	}
}
