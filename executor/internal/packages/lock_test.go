package packages

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestWaitingForALockEndsAndNamesTheHolder(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	polls := 0
	w := waiter{held: func() string {
		if polls++; polls == 3 {
			cancel()
		}
		return "the lock of pid 7"
	}}
	var out strings.Builder
	err := w.whenFree(ctx, &out, func() error { return errors.New("it ran") })
	if polls < 3 || out.String() != "waiting for the lock of pid 7\n" {
		t.Errorf("printed %q in %d polls, want the wait announced once in 3", out.String(), polls)
	}
	if err == nil || err.Error() != "gave up waiting for the lock of pid 7" {
		t.Errorf("error = %v", err)
	}
}

func TestLosingTheRaceForALockIsRetried(t *testing.T) {
	polls, runs := 0, 0
	w := waiter{held: func() string {
		if polls++; polls == 2 {
			return "a lock taken just after the first poll"
		}
		return ""
	}}
	failure := errors.New("failed")
	err := w.whenFree(t.Context(), io.Discard, func() error { runs++; return failure })
	if !errors.Is(err, failure) || runs != 2 {
		t.Errorf("error = %v after %d runs, want the failure after 2", err, runs)
	}
}

func TestNothingRunsAfterAnInterruptedWait(t *testing.T) {
	lock := "the lock of pid 7"
	w := waiter{held: func() string { return lock }, interrupted: func() bool { lock = ""; return true }}
	for range 2 {
		err := w.whenFree(t.Context(), io.Discard, func() error { return errors.New("it ran") })
		if err == nil || err.Error() != "interrupted while waiting for the lock of pid 7" {
			t.Errorf("error = %v", err)
		}
	}
}
