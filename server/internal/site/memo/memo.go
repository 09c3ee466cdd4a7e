// Package memo remembers the results of a function, for as long as one site is loaded.
package memo

import "sync"

// Map is [sync.OnceValues] for each key. The zero value is ready for concurrent use.
type Map[K comparable, V any] struct{ results sync.Map }

// Get returns the result for a key, and calls compute if there is none yet.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	result, ok := m.results.Load(key)
	if !ok {
		result, _ = m.results.LoadOrStore(key, sync.OnceValues(compute))
	}
	return result.(func() (V, error))()
}
