package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/problem"
)

func TestWhatStepsDoNotMeasureIsStoppedAtItsLine(t *testing.T) {
	for _, c := range []struct {
		loop   string
		limits limits
		want   error
	}{
		{"-1 in large", limits{time: time.Millisecond, heap: processHeap, grace: time.Hour}, errTime},
		{"kept.append(large[:])", limits{time: time.Hour, heap: newHeap(8<<20, 16<<20), grace: time.Hour}, errMemory},
	} {
		program, err := Compile("test.star", []byte("large, kept = [0] * 99999, []\nfor i in large: "+c.loop), Builtins())
		if err != nil {
			t.Fatal(err)
		}
		_, err = run(t.Context(), c.limits, func(thread *starlark.Thread) (starlark.StringDict, error) { return program.Init(thread, Builtins()) })
		failure, ok := errors.AsType[*starlark.EvalError](err)
		if !ok || !strings.HasSuffix(failure.Msg, c.want.Error()) || failure.CallStack[0].Pos.Line != 2 {
			t.Errorf("%s: got %v, want %v at line 2", c.loop, err, c.want)
		}
	}
}

func TestAnInterruptStopsARunningProgram(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	builtins := Builtins()
	builtins["interrupt"] = starlark.NewBuiltin("interrupt", func(thread *starlark.Thread, _ *starlark.Builtin, _ starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		interrupt()
		for attemptOf(thread).stop.Load() == nil { // or else the limit on steps might come first
			time.Sleep(time.Millisecond)
		}
		return starlark.None, nil
	})
	program, err := Compile("test.star", []byte("interrupt()\nfor a in range(999999):\n  for b in range(999999): pass"), builtins)
	if err != nil {
		t.Fatal(err)
	}
	_, err = run(ctx, limits{time: time.Hour, heap: processHeap, grace: time.Hour}, func(thread *starlark.Thread) (starlark.StringDict, error) {
		return program.Init(thread, builtins)
	})
	if failure, ok := errors.AsType[*starlark.EvalError](err); !ok || !strings.HasSuffix(failure.Msg, errInterrupted.Error()) {
		t.Errorf("got %v", err)
	}
}

func TestAStepThatDoesNotEndIsLeftBehind(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release, next := make(chan struct{}), make(chan error)
	_, err := run(ctx, limits{time: time.Hour, heap: processHeap}, func(thread *starlark.Thread) (int, error) {
		cancel()
		<-release
		next <- Spend(thread, 1)
		return 0, nil
	})
	close(release)
	if after := <-next; !errors.Is(err, errInterrupted) || !errors.Is(after, errInterrupted) {
		t.Errorf("the caller got %v, and the next step %v", err, after)
	}
}

func TestAPanicGoesToTheLogAndNotToTheCaller(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	_, err := Run(t.Context(), func(thread *starlark.Thread) (byte, error) { return thread.Name[0], nil })
	if !errors.Is(err, problem.ErrBug) || strings.Contains(err.Error(), "index") || !strings.Contains(log.String(), "index out of range") {
		t.Errorf("the caller got %v, and the log %q", err, log.String())
	}
}
