package input_test

import (
	"strings"
	"testing"
	"time"

	"suil.dev/suil/internal/input"
)

func TestAMomentIsADateOrADuration(t *testing.T) {
	now := time.Date(2027, 2, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2027-01-31":                "2027-01-31 00:00:00",
		"2027-01-31T09:00:00+01:00": "2027-01-31 08:00:00",
		"7d":                        "2027-02-03 12:00:00",
		"3600":                      "2027-02-10 11:00:00",
		"86400":                     "2027-02-09 12:00:00",
		"2026s":                     "2027-02-10 11:26:14",
	} {
		if got, err := input.Moment(text, now); err != nil || got.UTC().Format(time.DateTime) != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestAMomentIsNotANumberThatLooksLikeADate(t *testing.T) {
	for _, text := range []string{"2026", "1999", "202601", "20260131", "2026 01 31", "2026.01", "202601310900", "1769850000", "2026-01", ""} {
		if got, err := input.Moment(text, time.Now()); err == nil || !strings.Contains(err.Error(), "7d, 2027-01-31") {
			t.Errorf("%q: got %v, %v; want an error that names the forms", text, got, err)
		}
	}
}
