package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"syscall"
	"time"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/problem"
)

// The limits that catch what steps do not measure: one step can search or copy a
// million items.
const (
	maxTime      = time.Minute
	maxMemory    = 1 << 30   // for a thread that runs alone
	sharedMemory = 512 << 20 // for all that run together

	// A thread looks at the clock after checkSteps, and at the heap after checkInterval.
	checkSteps    = 64
	checkInterval = time.Millisecond
	// maxAttempts ends the retries of a thread, should the rest of the process keep growing.
	maxAttempts = 5
)

var (
	errTime        = fmt.Errorf("the module takes more than %.0f seconds", maxTime.Seconds())
	errMemory      = fmt.Errorf("the module takes more than %d GiB of memory", maxMemory>>30)
	errInterrupted = errors.New("interrupted")
)

// OverLimit reports whether an error's text says that a module used up its steps,
// its time or its memory.
func OverLimit(text string) bool {
	return text == ErrSteps.Error() || text == errTime.Error() || text == errMemory.Error()
}

// Run calls work with a thread that stops at the limits, or when ctx ends. What it prints is
// dropped, unless work sets its Print. A panic is logged, and returned as [problem.ErrBug].
//
// When memory runs short, work is stopped and may be called again with a new thread. It must
// use [OnDiscard] for whatever it keeps outside the thread, and must not call Run.
//
// Go cannot stop a goroutine in the middle of a step. So if the thread does not stop within a
// grace period, Run returns, and work ends when that step does.
func Run[T any](ctx context.Context, work func(*starlark.Thread) (T, error)) (T, error) {
	return run(ctx, limits{time: maxTime, heap: processHeap, grace: 2 * time.Second}, work)
}

// OnDiscard sets the function that drops a thread's results, if it is stopped for memory.
func OnDiscard(thread *starlark.Thread, discard func()) { attemptOf(thread).discard = discard }

// limits are the limits of one thread. grace is how long it gets to stop.
type limits struct {
	time, grace time.Duration
	heap        *heap
}

func run[T any](ctx context.Context, l limits, work func(*starlark.Thread) (T, error)) (none T, _ error) {
	for n, enter := 1, l.heap.share; ; n, enter = n+1, l.heap.reserve {
		leave, err := enter(ctx)
		if err != nil {
			return none, errInterrupted
		}
		result, outOfMemory, err := try(ctx, l, work)
		again := outOfMemory && (n == 1 || !l.heap.convicts() && n < maxAttempts)
		leave()
		if !again {
			return result, err
		}
	}
}

// try calls work once. If that is stopped for memory, nothing that it made is kept.
func try[T any](ctx context.Context, l limits, work func(*starlark.Thread) (T, error)) (none T, outOfMemory bool, _ error) {
	a := &attempt{heap: l.heap, checkedAt: time.Now(), discard: func() {}}
	thread := a.newThread()
	var result T
	var failure error
	done := make(chan struct{})
	go func() {
		defer close(done)
		failure = problem.Contain(slog.Default(), func() (err error) {
			result, err = work(thread)
			return err
		})
		if a.outOfMemory {
			a.discard()
			result, failure = *new(T), cmp.Or(failure, errMemory)
		}
	}()

	cause := l.watch(ctx, done)
	if cause == nil {
		return result, a.outOfMemory, failure
	}
	a.stop.Store(&cause)
	thread.Cancel(cause.Error())
	select {
	case <-done:
		return result, false, failure
	case <-time.After(l.grace):
		return none, false, cause
	}
}

// attempt is the state of one thread. All but stop belongs to the thread's goroutine.
type attempt struct {
	heap *heap
	stop atomic.Pointer[error]

	nextCheck   uint64 // in steps
	checkedAt   time.Time
	outOfMemory bool
	discard     func()
}

// attemptKey is where a thread keeps its attempt.
const attemptKey = "attempt"

// attemptOf returns nil for a thread that Run did not make.
func attemptOf(thread *starlark.Thread) *attempt {
	a, _ := thread.Local(attemptKey).(*attempt)
	return a
}

func (a *attempt) newThread() *starlark.Thread {
	thread := &starlark.Thread{
		Print: func(*starlark.Thread, string) {},
		OnMaxSteps: func(thread *starlark.Thread) {
			if err := Spend(thread, 0); err != nil {
				thread.Cancel(err.Error())
			}
		},
	}
	thread.SetMaxExecutionSteps(checkSteps)
	thread.SetLocal(attemptKey, a)
	return thread
}

// check returns why the thread must stop, if it must.
func (a *attempt) check(thread *starlark.Thread) error {
	if cause := a.stop.Load(); cause != nil {
		return *cause
	}
	if thread.Steps >= a.nextCheck && !a.outOfMemory {
		a.nextCheck = thread.Steps + checkSteps
		thread.SetMaxExecutionSteps(a.nextCheck)
		if time.Since(a.checkedAt) >= checkInterval {
			a.outOfMemory = a.heap.full()
			a.checkedAt = time.Now()
		}
	}
	if a.outOfMemory {
		return errMemory
	}
	return nil
}

// watch waits until done is closed, or returns why the work must stop. Most work
// ends before the first tick, and is never timed.
func (l limits) watch(ctx context.Context, done <-chan struct{}) error {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	var began time.Time
	var cpuBefore time.Duration
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return errInterrupted
		case <-ticker.C:
		}
		switch {
		case began.IsZero():
			began, cpuBefore = time.Now(), cpuTime()
		// CPU time is checked too, so that waiting for a key's passphrase does not count.
		case min(time.Since(began), cpuTime()-cpuBefore) > l.time:
			return errTime
		}
	}
}

// cpuTime is that of the whole process.
func cpuTime() time.Duration {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // Only bad arguments fail.
	return time.Duration(own.Utime.Nano() + own.Stime.Nano())
}
