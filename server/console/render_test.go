package console

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	got := visible("a\x1b[2J\r\n\tb\u202ec\u200b\xff é👩\u200d💻")
	if want := `a\x1b[2J\r` + "\n\t" + `b\u202ec\u200b\xff ` + "é👩\u200d💻"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyTextStaysOneVisibleText(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`<a href="/x">`, "</p>", "\u2066", "\x00", "\xc3", "\u0085"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		html, err := (&console{base: "/the-base"}).render("badge", badge{toneOK, text})
		if err != nil {
			t.Fatal(err)
		}
		unseen := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		if strings.Count(html, "<") != 2 || strings.Contains(html, "/the-base") || !utf8.ValidString(html) || strings.ContainsFunc(html, unseen) {
			t.Fatalf("%q is shown as %q", text, html)
		}
	})
}
