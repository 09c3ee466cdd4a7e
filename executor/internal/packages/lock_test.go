package packages

import (
	"context"
	"errors"
	"io"
	"testing"
)

func TestWaitingForALockEndsAndNamesTheHolder(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	held := lockFinder(func() string { return "the lock of pid 7" })
	err := held.whenFree(ctx, io.Discard, func() error { return errors.New("it ran") })
	if err == nil || err.Error() != "gave up waiting for the lock of pid 7" {
		t.Errorf("error = %v", err)
	}
}

func TestLosingTheRaceForALockIsRetried(t *testing.T) {
	looks, runs := 0, 0
	held := lockFinder(func() string {
		if looks++; looks == 2 {
			return "a lock taken just after the first look"
		}
		return ""
	})
	failure := errors.New("failed")
	err := held.whenFree(t.Context(), io.Discard, func() error { runs++; return failure })
	if !errors.Is(err, failure) || runs != 2 {
		t.Errorf("error = %v after %d runs, want the failure after 2", err, runs)
	}
}
