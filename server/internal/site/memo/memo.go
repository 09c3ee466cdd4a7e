// Package memo remembers the results of a function, for as long as one site is loaded.
package memo

import (
	"sync"

	"suil.dev/suil/internal/fault"
)

// Map is [sync.OnceValues] for each key, except that it forgets an error that may pass: one
// with the code [fault.Unavailable]. The zero value is ready for concurrent use.
type Map[K comparable, V any] struct{ results sync.Map }

type result[V any] struct{ get func() (V, error) }

// Get returns the result for a key, and calls compute if there is none yet.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	entry, ok := m.results.Load(key)
	if !ok {
		entry, _ = m.results.LoadOrStore(key, &result[V]{sync.OnceValues(compute)})
	}
	value, err := entry.(*result[V]).get()
	if err != nil && fault.CodeOf(err) == fault.Unavailable {
		m.results.CompareAndDelete(key, entry)
	}
	return value, err
}
