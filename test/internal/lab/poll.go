package lab

import (
	"context"
	"fmt"
	"testing"
	"time"
)

// waitLimit is how long the lab waits for anything. It is long enough that a busy machine never
// reaches it.
const waitLimit = 3 * time.Minute

// Await calls try until it succeeds, and fails the test if it never does.
func Await(tb testing.TB, try func() error) {
	tb.Helper()
	if err := poll(tb.Context(), try); err != nil {
		tb.Fatal(err)
	}
}

func poll(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting (%w): %w", context.Cause(ctx), err)
		}
	}
}
