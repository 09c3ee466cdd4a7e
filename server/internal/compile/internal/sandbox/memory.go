package sandbox

import (
	"context"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"

	"golang.org/x/sync/semaphore"
)

// processHeap is global because the heap is: Go has no figures for one goroutine.
var processHeap = newHeap(sharedMemory, maxMemory)

// heap bounds the memory of all the threads of a process.
//
// Threads run together while the heap grows by no more than shared. Past that, all of them are
// suspects: they stop, and each starts again with no other thread running, up to alone.
type heap struct {
	shared, alone int64

	// turns is held in part by each thread that runs with others, and in full by one that runs alone.
	turns *semaphore.Weighted
	// suspects queue here first, so that new threads get a turn between any two of them.
	suspects *semaphore.Weighted

	mu      sync.Mutex
	running int
	limit   int64 // how far the running threads may take the heap past base
	base    int64 // the least that was live since they began
	peak    int64 // what was live when they passed the limit, or zero
}

const allTurns = math.MaxInt32

func newHeap(shared, alone int64) *heap {
	return &heap{shared: shared, alone: alone, turns: semaphore.NewWeighted(allTurns), suspects: semaphore.NewWeighted(1)}
}

// share waits until a thread may run with others. The caller must call leave.
func (h *heap) share(ctx context.Context) (leave func(), err error) {
	return h.enter(ctx, 1, h.shared)
}

// reserve waits until a thread may run alone. The caller must call leave.
func (h *heap) reserve(ctx context.Context) (leave func(), err error) {
	if err := h.suspects.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	giveBack, err := h.enter(ctx, allTurns, h.alone)
	if err != nil {
		h.suspects.Release(1)
		return nil, err
	}
	return func() {
		giveBack()
		h.suspects.Release(1)
	}, nil
}

func (h *heap) enter(ctx context.Context, turns, limit int64) (leave func(), err error) {
	if err := h.turns.Acquire(ctx, turns); err != nil {
		return nil, err
	}
	if turns == allTurns {
		runtime.GC() // What the other suspects left must not count as the base.
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.running++; h.running == 1 {
		h.limit, h.base, h.peak = limit, liveBytes(), 0
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.running--
		h.turns.Release(turns)
	}, nil
}

// full reports whether the running threads have passed their limit. Telling garbage from what is
// in use takes a collection. The other threads wait here meanwhile, so they cannot outrun it.
func (h *heap) full() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.peak > 0 {
		return true
	}
	live := liveBytes()
	h.base = min(h.base, live)
	// The margin keeps a thread that stays just under the limit from collecting at every check.
	if live <= h.base+h.limit && allocatedBytes() <= max(h.base+h.limit, live+h.limit/8) {
		return false
	}
	runtime.GC()
	if live = liveBytes(); live > h.base+h.limit {
		h.peak = live
	}
	return h.peak > 0
}

// convicts reports whether a thread that filled the heap alone, and has ended, held that memory
// itself. The rest of the process may have grown instead, as when it loads a large site.
func (h *heap) convicts() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	runtime.GC()
	return h.peak-liveBytes() > h.limit-h.limit/8
}

// liveBytes is what the last collection found in use.
func liveBytes() int64 { return readMetric("/gc/heap/live:bytes") }

// allocatedBytes is what is in use now, with the garbage.
func allocatedBytes() int64 { return readMetric("/memory/classes/heap/objects:bytes") }

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
