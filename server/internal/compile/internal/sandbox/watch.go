package sandbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/metrics"
	"sync/atomic"
	"syscall"
	"time"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/problem"
)

// The limits that catch what steps do not measure: one step can search or copy a
// million items.
const (
	maxTime   = time.Minute
	maxMemory = 1 << 30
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
// dropped, as it could be a secret. A panic is logged, and returned as [problem.ErrBug].
//
// Go cannot stop a goroutine in the middle of a step. So if the thread does not stop within a
// grace period, Run returns, and work ends when that step does.
func Run[T any](ctx context.Context, work func(*starlark.Thread) (T, error)) (T, error) {
	return run(ctx, limits{time: maxTime, memory: maxMemory, grace: 2 * time.Second}, work)
}

// limits are the limits of one thread. grace is how long it gets to stop.
type limits struct {
	time, grace time.Duration
	memory      int64
}

// stopKey is the thread-local key of the reason to stop, which [Spend] checks.
const stopKey = "stop"

func run[T any](ctx context.Context, l limits, work func(*starlark.Thread) (T, error)) (none T, err error) {
	thread := &starlark.Thread{
		Print:      func(*starlark.Thread, string) {},
		OnMaxSteps: func(t *starlark.Thread) { t.Cancel(ErrSteps.Error()) },
	}
	thread.SetMaxExecutionSteps(MaxSteps)
	var stop atomic.Pointer[error]
	thread.SetLocal(stopKey, &stop)

	var result T
	var failure error
	done := make(chan struct{})
	go func() {
		defer close(done)
		failure = problem.Contain(slog.Default(), func() (err error) {
			result, err = work(thread)
			return err
		})
	}()

	if cause := l.watch(ctx, done); cause != nil {
		stop.Store(&cause)
		thread.Cancel(cause.Error())
		select {
		case <-done:
		case <-time.After(l.grace):
			return none, cause
		}
	}
	return result, failure
}

// stopped returns why a thread was told to stop, if it was.
func stopped(thread *starlark.Thread) error {
	if stop, ok := thread.Local(stopKey).(*atomic.Pointer[error]); ok && stop.Load() != nil {
		return *stop.Load()
	}
	return nil
}

// watch waits until done is closed, or returns why the work must stop. Most work
// ends before the first tick, and is never measured.
func (l limits) watch(ctx context.Context, done <-chan struct{}) error {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	var first usage
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return errInterrupted
		case <-ticker.C:
		}
		switch now := measure(); {
		case first.at.IsZero():
			first = now
		case now.heap-first.heap > l.memory:
			return errMemory
		// CPU time is checked too, so that waiting for a key's passphrase does not count.
		case min(now.at.Sub(first.at), now.cpu-first.cpu) > l.time:
			return errTime
		}
	}
}

// usage is measured for the whole process, since Go has no figures for one goroutine.
type usage struct {
	at   time.Time
	cpu  time.Duration
	heap int64
}

func measure() usage {
	var own syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &own) // Only bad arguments fail.
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return usage{at: time.Now(), cpu: time.Duration(own.Utime.Nano() + own.Stime.Nano()), heap: int64(live[0].Value.Uint64())}
}
