package sandbox

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.starlark.net/starlark"
)

func TestWhatStepsDoNotMeasureIsStoppedAtItsLine(t *testing.T) {
	for _, c := range []struct {
		loop   string
		limits limits
		want   error
	}{
		{"-1 in large", limits{time: time.Millisecond, memory: maxMemory, grace: time.Hour}, errTime},
		{"kept.append(large[:])", limits{time: time.Hour, memory: 16 << 20, grace: time.Hour}, errMemory},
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

func TestAStepThatDoesNotEndIsLeftBehind(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release, next := make(chan struct{}), make(chan error)
	_, err := run(ctx, limits{time: time.Hour, memory: maxMemory}, func(thread *starlark.Thread) (int, error) {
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

func TestAPanicIsAnError(t *testing.T) {
	if _, err := Run(t.Context(), func(*starlark.Thread) (int, error) { panic("broken") }); err == nil {
		t.Error("got no error")
	}
}
