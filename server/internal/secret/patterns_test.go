package secret

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPatternsFindWhatTryingEachWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.StringMatching(`[abc]{1,5}`)).Draw(t, "patterns")
		text := rapid.StringMatching(`[abcd]{0,8}`).Draw(t, "text")
		longest, unfinished := 0, len(text)
		for _, pattern := range texts {
			if strings.HasPrefix(text, pattern) {
				longest = max(longest, len(pattern))
			}
			for start := range len(text) {
				if rest := text[start:]; rest != pattern && strings.HasPrefix(pattern, rest) {
					unfinished = min(unfinished, start)
				}
			}
		}
		p := newPatterns(slices.Clone(texts))
		if got := [2]int{p.prefixOf(text), p.unfinished(text)}; got != [2]int{longest, unfinished} {
			t.Fatalf("got %v, want %d and %d", got, longest, unfinished)
		}
	})
}
