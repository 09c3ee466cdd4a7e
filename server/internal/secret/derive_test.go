package secret_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/secret"
)

// These come from a separate program, written from the manual. If one fails, users' passwords have changed.
func TestDerivedSecretsNeverChange(t *testing.T) {
	for _, c := range []struct {
		names []string
		want  string
	}{
		{[]string{}, "b6x2EkAAp944RTPVtjXMKWAivpcva7KT"},
		{[]string{"db", "web1"}, "gAuUY2sNqwVZfgGNgCvvJkVDjrTlBhzz"},
		{[]string{"db", "web1"}, "Vvi8oQYr"},
		{[]string{"dbweb", "1"}, "I1Idgd8JonNk3VNp909TMUpPxpLynfLD"},
		{[]string{"é", ""}, "fm0eZL3zo5HfzA9UNgpRPsJIeLU2WuFwhHG7O1GNbHYJ2HWmJgqqlkFo4aJPX4am"},
	} {
		if got, err := secret.Derive("correct horse", c.names, len(c.want)); got != c.want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", c.names, got, err, c.want)
		}
	}
}

func TestOtherNamesGiveAnotherSecret(t *testing.T) {
	names := rapid.SliceOfN(rapid.StringMatching(`[1:,]{0,2}`), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := names.Draw(t, "a"), names.Draw(t, "b")
		first, _ := secret.Derive("s", a, 32)
		second, _ := secret.Derive("s", b, 32)
		if (first == second) != slices.Equal(a, b) {
			t.Errorf("they give %q and %q", first, second)
		}
	})
}
