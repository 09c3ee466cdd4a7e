package secret

import (
	"encoding/base64"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestScrubHidesASecretInItsUsualEncodings(t *testing.T) {
	s := NewScrubber(`Tr0ub4dor "& 3`+"\n", "first line\nsecond line", "abcd", "cdef", " ")
	for text, want := range map[string]string{
		`pw=Tr0ub4dor "& 3;`:            "pw=(secret);",
		`TR0UB4DOR "& 3`:                "(secret)",
		`{"pw":"Tr0ub4dor \"\u0026 3"}`: `{"pw":"(secret)"}`,
		"?pw=Tr0ub4dor+%22%26+3":        "?pw=(secret)",
		"VHIwdWI0ZG9yICImIDMK":          "(secret)",
		"line 2: second line\r\n":       "line 2: (secret)\r\n",
		"-abcdef-":                      "-(secret)-",
		"nothing to hide":               "nothing to hide",
	} {
		if got := s.Scrub(text); got != want {
			t.Errorf("Scrub(%q) = %q, want %q", text, got, want)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if got := s.Scrub(base64.StdEncoding.EncodeToString([]byte(user + `Tr0ub4dor "& 3@host`))); !strings.Contains(got, Mask) {
			t.Errorf("base64 after %q: %q", user, got)
		}
	}
	if got := (*Scrubber)(nil).Scrub("text"); got != "text" {
		t.Errorf("a nil Scrubber gave %q", got)
	}
}

func TestAStreamIsScrubbedTheSameWhereverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[abé]{1,5}`), 1, 3).Draw(t, "secrets")
		text := rapid.StringMatching(`[abé x]{0,40}`).Draw(t, "text")
		scrubber := NewScrubber(secrets...)
		stream := scrubber.Stream()
		var got strings.Builder
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, min(len(rest), 6)).Draw(t, "chunk")
			shown := stream.Next(rest[:n])
			if !utf8.ValidString(shown) {
				t.Fatalf("a character was cut: %q", shown)
			}
			got.WriteString(shown)
			rest = rest[n:]
		}
		got.WriteString(stream.Flush())
		if want := scrubber.Scrub(text); got.String() != want {
			t.Fatalf("in chunks %q, whole %q", got.String(), want)
		}
		for _, secret := range secrets {
			if strings.Contains(got.String(), secret) {
				t.Fatalf("%q shows in %q", secret, got.String())
			}
		}
	})
}

func TestAStreamHoldsBackOnlyWhatMayBeASecret(t *testing.T) {
	if got := NewScrubber("hunter2").Stream().Next("one line\nand hunt"); got != "one line\nand " {
		t.Errorf("Next() = %q", got)
	}
}
