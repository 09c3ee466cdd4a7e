package sandbox

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.starlark.net/starlark"
)

const mib = 1 << 20

func smallHeap() limits {
	runtime.GC()
	return limits{time: time.Hour, grace: time.Hour, heap: newHeap(16*mib, 32*mib)}
}

// take allocates n MiB, as slowly as a thread checks the heap.
func take(thread *starlark.Thread, n int) (kept [][]byte, err error) {
	for len(kept) < n && err == nil {
		kept = append(kept, make([]byte, mib))
		time.Sleep(checkInterval)
		err = Spend(thread, checkSteps)
	}
	return kept, err
}

func TestOnlyTheGreedyAmongManyThreadsFail(t *testing.T) {
	l := smallHeap()
	before := liveBytes()
	var most atomic.Int64
	var all sync.WaitGroup
	for i := range 12 {
		// Together the modest ones pass both limits too.
		size, want := 24, error(nil)
		if i%3 == 0 {
			size, want = 1000, errMemory
		}
		all.Go(func() {
			var kept [][]byte
			_, err := run(t.Context(), l, func(thread *starlark.Thread) (_ int, err error) {
				OnDiscard(thread, func() { kept = nil })
				kept, err = take(thread, size)
				most.Store(max(most.Load(), liveBytes()))
				return 0, err
			})
			if !errors.Is(err, want) || err == nil && len(kept) != size {
				t.Errorf("a thread of %d MiB kept %d: got %v, want %v", size, len(kept), err, want)
			}
		})
	}
	all.Wait()
	if used := most.Load() - before; used > 3*l.heap.alone {
		t.Errorf("they took %d MiB together", used/mib)
	}
}

func TestAThreadIsNotBlamedForTheRestOfTheProcess(t *testing.T) {
	var elsewhere [][]byte
	attempts := 0
	_, err := run(t.Context(), smallHeap(), func(thread *starlark.Thread) ([][]byte, error) {
		if attempts++; attempts <= 2 {
			elsewhere = append(elsewhere, make([]byte, 40*mib))
		}
		return take(thread, 2)
	})
	if runtime.KeepAlive(elsewhere); err != nil || attempts != 3 {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	attempts := 0
	_, err := run(t.Context(), smallHeap(), func(thread *starlark.Thread) (int, error) {
		attempts++
		for range 50 {
			if _, err := take(thread, 2); err != nil {
				return 0, err
			}
		}
		return 0, nil
	})
	if err != nil || attempts != 1 {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}
