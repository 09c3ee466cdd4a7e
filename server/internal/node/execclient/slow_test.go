package execclient

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

func TestOnlySlowProbesAreAnnounced(t *testing.T) {
	took := func(milliseconds uint32) *executorv1.CollectResponse {
		return &executorv1.CollectResponse{Milliseconds: milliseconds}
	}
	for name, c := range map[string]struct {
		wait   time.Duration
		answer *executorv1.CollectResponse
		want   []string
	}{
		"quick":              {time.Second, took(900), nil},
		"slow":               {7 * time.Second, took(6000), []string{"named at 2s", "took 6s"}},
		"a slow link":        {7 * time.Second, took(5), []string{"named at 2s", "took 0s"}},
		"begun earlier":      {time.Second, took(3000), []string{"named at 1s", "took 3s"}},
		"without any answer": {9 * time.Second, nil, []string{"named at 2s", "took 9s"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var got []string
				start := time.Now()
				w := SlowFunc(func(*executorv1.Probe) func(time.Duration) {
					got = append(got, "named at "+time.Since(start).String())
					return func(took time.Duration) { got = append(got, "took "+took.String()) }
				}).watch(nil)
				time.Sleep(c.wait)
				if w.stop(c.answer); !slices.Equal(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}
