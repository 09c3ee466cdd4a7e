package input_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"suil.dev/suil/internal/input"
)

func TestDurationsAsPeopleWriteThem(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "1.5": 1500 * time.Millisecond, "250ms": 250 * time.Millisecond,
		"1m30": 90 * time.Second, "1h 30m": 90 * time.Minute, "30d": 30 * day, "+2d": 2 * day,
		"1d12h": 36 * time.Hour, "1d 12h": 36 * time.Hour, "100000d": 100000 * day,
	} {
		if got, err := input.Duration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "s", "soon", "-1", "-1s", "-1d", "1d-1h", "1d30", "1.5d", "1d1d", "1w", "106752d", "106751d24h"} {
		if got, err := input.Duration(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestADurationReadsBackAsItPrints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Min(0).Draw(t, "nanoseconds"))
		if got, err := input.Duration(want.String()); got != want || err != nil {
			t.Fatalf("%v: got %v, %v", want, got, err)
		}
	})
}
