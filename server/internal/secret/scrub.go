package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// Mask replaces a secret in scrubbed text.
	Mask = "(secret)"

	// shortestPart is the minimum length of a line or an encoding of a secret that is scrubbed.
	// Shorter ones also appear in unrelated text.
	shortestPart = 6
)

// Scrubber hides secrets in text, as they are and in their usual encodings. It
// is safe for concurrent use. A nil *Scrubber hides nothing.
type Scrubber struct {
	// patterns is lazy because most nodes of most runs have no output to scrub.
	patterns func() *patterns
}

// NewScrubber returns a Scrubber of the plaintexts.
func NewScrubber(plaintexts ...string) *Scrubber {
	plaintexts = slices.Clone(plaintexts)
	return &Scrubber{patterns: sync.OnceValue(func() *patterns {
		var forms []string
		for _, plaintext := range plaintexts {
			forms = append(forms, printedForms(plaintext)...)
		}
		return newPatterns(forms)
	})}
}

// With returns a Scrubber that also hides some texts, none of them empty, but only as they are.
func (s *Scrubber) With(texts []string) *Scrubber {
	if len(texts) == 0 {
		return s
	}
	texts = slices.Clone(texts)
	return &Scrubber{patterns: sync.OnceValue(func() *patterns { return newPatterns(append(texts, s.lookFor().sorted...)) })}
}

// printedForms lists the forms in which a secret is likely to be printed.
func printedForms(plaintext string) []string {
	core := strings.TrimSpace(plaintext)
	if core == "" {
		return nil
	}
	asJSON, _ := json.Marshal(core) // a string always marshals
	asGo := strconv.Quote(core)
	asHex := hex.EncodeToString([]byte(core))
	parts := []string{
		string(asJSON[1 : len(asJSON)-1]), asGo[1 : len(asGo)-1],
		url.QueryEscape(core), url.PathEscape(core),
		strings.ReplaceAll(core, "'", `'\''`), strings.ReplaceAll(core, "'", `'"'"'`),
		asHex, strings.ToUpper(asHex),
	}
	cases := []string{core, strings.ToUpper(core), strings.ToLower(core)}
	for _, text := range append(cases, plaintext) {
		parts = append(parts, base64Forms(text)...)
		for line := range strings.Lines(text) {
			parts = append(parts, strings.TrimSpace(line))
		}
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortestPart })
	return append(parts, cases...)
}

// base64Forms returns the base64 of text, and the parts of it that appear when text is inside
// a longer encoded string. Those depend on its offset modulo 3.
func base64Forms(text string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(text)))
		for skip := range min(3, len(text)) {
			inner := text[skip:]
			forms = append(forms, encoding.EncodeToString([]byte(inner[:len(inner)/3*3])))
		}
	}
	return forms
}

// Scrub returns text with each secret replaced by [Mask].
func (s *Scrubber) Scrub(text string) string {
	stream := Stream{scrubber: s, pending: text}
	return stream.Flush()
}

// Stream starts scrubbing one stream of output.
func (s *Scrubber) Stream() *Stream { return &Stream{scrubber: s} }

func (s *Scrubber) lookFor() *patterns {
	if s == nil {
		return new(patterns)
	}
	return s.patterns()
}

// Stream scrubs text that arrives in chunks. What it returns adds up to what
// [Scrubber.Scrub] returns for the whole, wherever the chunks were cut.
type Stream struct {
	scrubber *Scrubber
	pending  string // held back, since it may be the start of a secret
	covered  int    // how much of pending belongs to a secret that began before it
	masked   bool   // whether the last thing returned was a mask
}

// Next takes a chunk and returns what is now safe to show.
func (s *Stream) Next(chunk string) string {
	s.pending += chunk
	safe := s.scrubber.lookFor().unfinished(s.pending)
	return s.release(wholeRunes(s.pending[:safe]))
}

// Flush returns what was held back, at the end of the stream.
func (s *Stream) Flush() string { return s.release(len(s.pending)) }

// wholeRunes returns the length of text without a last character that is cut short.
func wholeRunes(text string) int {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRuneInString(text[i:]) {
			return i
		}
	}
	return len(text)
}

// release scrubs and returns the first n pending bytes.
func (s *Stream) release(n int) string {
	var out strings.Builder
	done := s.covered
	show := func(end int) {
		if done < end {
			out.WriteString(s.pending[done:end])
			s.masked = false
		}
	}
	for _, m := range s.matches(n) {
		show(m.start)
		if !s.masked {
			out.WriteString(Mask)
		}
		s.masked, done = true, max(done, m.end)
	}
	show(n)
	s.pending, s.covered = s.pending[n:], max(0, done-n)
	return out.String()
}

type match struct{ start, end int }

// matches finds, in order, the secrets that start in the first n pending bytes.
// They may overlap: hiding one must not leave the end of another to be seen.
func (s *Stream) matches(n int) []match {
	var found []match
	patterns := s.scrubber.lookFor()
	for start := range n {
		if length := patterns.prefixOf(s.pending[start:]); length > 0 {
			found = append(found, match{start, start + length})
		}
	}
	return found
}
