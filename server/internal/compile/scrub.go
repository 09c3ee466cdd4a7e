package compile

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/secret"
	"suil.dev/suil/server/internal/site/yamltree"
)

// This file finds the text that a node must not be seen to print: its secrets, and what its modules made of them.

const (
	// minDerived stops a short text, such as a secret's length or first letter, from being scrubbed everywhere.
	minDerived = 6
	// maxEncoded is the most pieces of one attribute whose encodings are scrubbed too. Each piece has dozens.
	maxEncoded = 1000
)

// scrubber returns a scrubber of the secrets that are known so far.
func (b *build) scrubber() *secret.Scrubber {
	if known := len(b.plaintexts) + len(b.verbatim); b.scrubs == nil || b.scrubbed != known {
		b.scrubs, b.scrubbed = secret.NewScrubber(slices.Collect(maps.Keys(b.plaintexts))...).With(b.verbatim), known
	}
	return b.scrubs
}

// learnDerived adds to the build's secrets the forms that its modules gave them.
func (b *build) learnDerived(declared []*declaration) {
	secrets := b.scrubber()
	for _, d := range declared {
		for _, a := range d.attributes {
			if !a.sensitive {
				continue
			}
			pieces := b.derivedPieces(a, secrets)
			if len(pieces) > maxEncoded {
				b.verbatim = append(b.verbatim, pieces...)
				continue
			}
			for _, piece := range pieces {
				b.plaintexts[piece] = true
			}
		}
	}
}

// learnOfNode adds to the secrets of a task's build those that the node's own modules put there. It evaluates
// them as a preview does, and ignores their mistakes, which must not keep the task from running.
func (c *Compiler) learnOfNode(ctx context.Context, task *build, t Target) {
	own, err := c.resolve(ctx, Target{Node: t.Node, Facts: t.Facts}, true)
	if err != nil {
		return
	}
	var declared []*declaration
	for _, m := range own.modules {
		if hasSecret(own.data.Get(m.ConfigKey())) || hasSecret(own.data.Get("vars")) {
			declared = append(declared, own.declarations(ctx, m)...)
		}
	}
	own.learnDerived(declared)
	maps.Copy(task.plaintexts, own.plaintexts)
	task.verbatim = append(task.verbatim, own.verbatim...)
}

func hasSecret(data *yamltree.Value) (found bool) {
	data.Walk(func(v *yamltree.Value) { found = found || v.Kind == yamltree.Secret })
	return found
}

// derivedPieces returns the pieces of a sensitive attribute that the evaluation without secrets does not account for.
// A program may print a word whole, or only one field of it, as it may the HASH of user:HASH.
func (b *build) derivedPieces(a attribute, secrets *secret.Scrubber) (derived []string) {
	changed, counterparts := withoutCommon(lines(a.value), lines(a.standIn))
	public := piecesOf(counterparts)
	if a.standIn == nil {
		public = a.public()
	}
	program := b.language.ran(a.pos.File).source
	isDerived := func(piece string) bool {
		return len(piece) >= minDerived && !public[piece] && !strings.Contains(program, piece)
	}
	for _, line := range changed {
		for _, word := range words(line) {
			switch {
			case public[word]:
			case len(word) < minDerived: // Only its line tells it from other text.
				if line := strings.TrimSpace(line); isDerived(line) {
					derived = append(derived, line)
				}
			case isDerived(word):
				// A secret that is there as it is has no derived parts, and those of a URL are common words.
				for _, part := range parts(strings.ReplaceAll(secrets.Scrub(word), secret.Mask, ",")) {
					if part != word && isDerived(part) {
						derived = append(derived, part)
					}
				}
				derived = append(derived, word)
			}
		}
	}
	slices.Sort(derived)
	return slices.Compact(derived)
}

// withoutCommon returns the lines that only a has, and those that only b has. Few lines of a large file are left.
func withoutCommon(a, b []string) (onlyA, onlyB []string) {
	inA := make(map[string]bool, len(b))
	for _, line := range b {
		inA[line] = false
	}
	for _, line := range a {
		if _, inB := inA[line]; inB {
			inA[line] = true
		} else {
			onlyA = append(onlyA, line)
		}
	}
	return onlyA, slices.DeleteFunc(b, func(line string) bool { return inA[line] })
}

// piecesOf returns the words of some texts, and the parts of those.
func piecesOf(texts []string) map[string]bool {
	pieces := map[string]bool{}
	for _, text := range texts {
		for _, word := range words(text) {
			pieces[word] = true
			for _, part := range parts(word) {
				pieces[part] = true
			}
		}
	}
	return pieces
}

// pemBoundary matches the first and last line of a key. They are the same for every key, and
// hiding their words would hide /etc/ssl/private too.
var pemBoundary = regexp.MustCompile(`-----(BEGIN|END) [A-Z0-9 ]+-----`)

// lines returns the lines of every text in a value.
func lines(v *suilv1.Value) []string {
	text := v.GetStringValue() + string(v.GetBytesValue())
	if strings.Contains(text, "-----") { // That is much quicker than the pattern.
		text = pemBoundary.ReplaceAllString(text, " ")
	}
	all := slices.Collect(strings.Lines(text))
	for _, item := range v.GetListValue().GetItems() {
		all = append(all, lines(item)...)
	}
	for _, e := range v.GetMapValue().GetEntries() {
		all = append(all, lines(e.GetValue())...)
	}
	return all
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"';`, r) })
}

// parts returns the fields of a word, and its runs of letters and digits, apart from those that read as plain words.
// No separator of fields is inside base64 or a password's hash, so each of those stays whole.
func parts(word string) []string {
	fields := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("=:,@&?|()[]{}<>`", r) })
	runs := strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return append(fields, slices.DeleteFunc(runs, func(run string) bool { return strings.TrimFunc(run, unicode.IsLower) == "" })...)
}
