package view

import (
	"fmt"
	"strings"
	"testing"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

func TestPackagesThatFailTogetherShowTheirOutputOnce(t *testing.T) {
	var g Grouping
	for _, failure := range [][2]string{{"a", "Reading\nE: broken\n"}, {"b", "Reading\nE: broken\n"}, {"c", "Reading\nE: full\n"}} {
		g.SetResult("n1", &suilv1.ResourceResult{
			Id: &suilv1.ResourceId{Kind: "package", Name: failure[0]}, Outcome: suilv1.Outcome_OUTCOME_FAILED, Message: "apt-get failed", Output: failure[1],
		})
	}
	shown := fmt.Sprint(g.Lines(0))
	for text, want := range map[string]int{"apt-get failed": 3, "E: broken": 1, "the same output as above": 1, "E: full": 1} {
		if got := strings.Count(shown, text); got != want {
			t.Errorf("%q is shown %d times, want %d:\n%s", text, got, want, shown)
		}
	}
}
