// Package testpayload gives tests an executor to push. The tests of a process share it,
// so it is read only once.
package testpayload

import (
	"sync"
	"testing"

	"suil.dev/suil/internal/testkit/testbin"
	"suil.dev/suil/server/internal/node/transport/payload"
)

var (
	once   sync.Once
	shared *payload.Executors
)

// Executors returns the executor that is built from this checkout, for this machine.
func Executors(tb testing.TB) *payload.Executors {
	tb.Helper()
	file := testbin.Executor(tb)
	once.Do(func() { shared = payload.NewExecutors(file) })
	return shared
}
