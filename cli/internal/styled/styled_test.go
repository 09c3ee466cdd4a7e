package styled_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"suil.dev/suil/cli/internal/styled"
)

func TestControlCharactersAreSpelledOut(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b]0;title\a":     `\x1b]0;title\a`,
		"one\nh2: unchanged": `one\nh2: unchanged`,
		"over\rwritten\b":    `over\rwritten\b`,
		"\u009b2J \x9b2J":    `\u009b2J \x9b2J`,
		"\u202egnp.exe\x7f":  `\u202egnp.exe\x7f`,
		"tab\tcafé 日本 \\ \"": "tab\tcafé 日本 \\ \"",
	} {
		if got := styled.Plain.Text(text).Render(true); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestNoBytesReachTheTerminalAsControls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, line := range styled.Red.Block(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))) {
			text := strings.ReplaceAll(line.String(), "\t", "")
			if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
				t.Fatalf("got %q", text)
			}
		}
	})
}

func TestColourIsOptional(t *testing.T) {
	line := styled.Join(styled.Red.Text("no"), styled.Plain.Text(" way"))
	if got := line.Render(true); got != "\x1b[31mno\x1b[m way" {
		t.Errorf("with colour: %q", got)
	}
	if got := line.Render(false); got != "no way" {
		t.Errorf("without: %q", got)
	}
}

func TestFitCutsOnlyWhatIsTooWide(t *testing.T) {
	word := rapid.StringOf(rapid.RuneFrom([]rune("ab 日é")))
	rapid.Check(t, func(t *rapid.T) {
		line := styled.Join(styled.Bold.Text(word.Draw(t, "first")), styled.Red.Text(word.Draw(t, "second")))
		width := rapid.IntRange(1, 20).Draw(t, "width")
		fitted := line.Fit(width)
		kept, cut := strings.CutSuffix(fitted.String(), "…")
		if fitted.Width() > width || cut != (line.Width() > width) || !strings.HasPrefix(line.String(), kept) {
			t.Fatalf("%q in %d columns: %q", line, width, fitted)
		}
	})
}
