// Package recent keeps values that are slow to make and large to hold, such as
// parsed sites, for as long as they are in use.
package recent

import (
	"slices"
	"sync"
	"time"
)

// idle is how long a value is kept unused. So one that is wanted only now and then
// costs at most one making in that time, and one that never is again costs nothing.
const idle = 2 * time.Minute

// Cache holds the values last used. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	limit int

	mu   sync.Mutex
	kept []entry[K, V] // most recently used last
}

type entry[K comparable, V any] struct {
	key    K
	value  V
	usedAt time.Time
}

// New returns a cache of up to limit values.
func New[K comparable, V any](limit int) *Cache[K, V] { return &Cache[K, V]{limit: limit} }

// Get returns a key's value, which it builds if need be. Other calls wait meanwhile.
// It is also when idle values go.
func (c *Cache[K, V]) Get(key K, build func() (V, error)) (value V, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.kept, func(e entry[K, V]) bool { return e.key == key }); i >= 0 {
		value = c.kept[i].value
		c.kept = slices.Delete(c.kept, i, i+1)
	} else if value, err = build(); err != nil {
		return value, err
	}
	now := time.Now()
	c.kept = slices.DeleteFunc(c.kept, func(e entry[K, V]) bool { return now.Sub(e.usedAt) > idle })
	c.kept = append(slices.Delete(c.kept, 0, max(0, len(c.kept)+1-c.limit)), entry[K, V]{key, value, now})
	return value, nil
}
