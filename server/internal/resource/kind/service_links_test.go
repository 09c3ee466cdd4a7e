package kind

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnInstallSectionReadsTheSameHoweverItIsLaidOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		targets := rapid.SliceOfN(rapid.StringMatching(`[a-c]{1,3}\.target`), 1, 5).Draw(t, "targets")
		separators := rapid.SampledFrom([]string{
			" ", "\t", " \\\n", "\\\n# WantedBy=no\n", "\nWantedBy=", "\r\n WantedBy = ", "\n;x\\\nWantedBy=", "\n[Unit]\nWantedBy=no\n[Install]\nWantedBy=",
		})
		var text strings.Builder
		text.WriteString("[Install]\nWantedBy=\nWantedBy=" + targets[0])
		for _, target := range targets[1:] {
			text.WriteString(separators.Draw(t, "separator") + target)
		}
		if got := parseInstall([]string{"[Install]\nWantedBy=reset", text.String()})["WantedBy"]; !slices.Equal(got, targets) {
			t.Fatalf("%q has %q, want %q", text.String(), got, targets)
		}
	})
}
