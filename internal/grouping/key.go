package grouping

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A Key says which remarks are the same.
type Key struct {
	exact [sha256.Size]byte
	alike [sha256.Size]byte // shared by the remarks that are shown as one
}

// Exactly returns a key that only the very same texts share.
func Exactly(texts ...string) Key {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return Key{sum, sum}
}

// Alike returns a key that texts share if they are the same once they are [Anonymous].
func Alike(node string, texts ...string) Key {
	return Key{Exactly(texts...).exact, Exactly(anonymous(node, texts)...).exact}
}

// OfFailure returns the key of why a node failed.
func OfFailure(node string, f *suilv1.Failure) Key {
	return Alike(node, f.GetReason().String(), f.GetMessage(), f.GetHint())
}

// OfResult returns the key of what happened to a resource. Changes are grouped only if they
// are equal, since people approve what they are shown. Failures need only be alike.
func OfResult(node string, r *suilv1.ResourceResult) Key {
	resource := []string{r.GetId().GetKind(), r.GetId().GetName(), r.GetOutcome().String(), r.GetCause().String()}
	details := append([]string{r.GetMessage()}, r.GetNotes()...)
	for _, t := range r.GetTakeovers() {
		details = append(details, t.GetKeeping().String(), t.GetReason().String(), t.GetPath())
	}
	for _, c := range r.GetChanges() {
		details = append(details, changeText(c))
	}
	if r.GetOutcome() != suilv1.Outcome_OUTCOME_FAILED {
		return Exactly(append(resource, details...)...)
	}
	resource = append(resource, r.GetPosition().GetFile(), fmt.Sprint(r.GetPosition().GetLine()))
	// The numbers in a program's output are mostly times and process ids.
	output := number.ReplaceAllLiteralString(Anonymous(node, r.GetOutput()), "0")
	return Key{
		exact: Exactly(slices.Concat(resource, details, []string{r.GetOutput()})...).exact,
		alike: Exactly(slices.Concat(resource, anonymous(node, details), []string{output})...).exact,
	}
}

// changeText is as much of a change as people are shown.
func changeText(c *suilv1.Change) string {
	switch {
	case c.GetSensitive():
		return fmt.Sprintf("%q is sensitive", c.GetAttribute())
	case c.GetDiff() != "":
		return fmt.Sprintf("%q by %q", c.GetAttribute(), c.GetDiff())
	}
	return fmt.Sprintf("%q from %q to %q", c.GetAttribute(), c.GetBefore(), c.GetAfter())
}

var (
	number = regexp.MustCompile(`\d+`)
	// address matches an IPv4 address with any port, a bracketed IPv6 address with a port, and a
	// host name with a port where a message says that Suil tried to reach it.
	address = regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?|\[[[:xdigit:]:.]+(?:%\w+)?\]:\d+|(\bto |\bkey of )[\w.-]+:\d+\b|^[\w.-]+:\d+( )`)
)

// Anonymous returns text without what tells its node from others: the node's name, and network addresses.
func Anonymous(node, text string) string {
	const blank = "\x00"
	text = address.ReplaceAllString(text, "${1}"+blank+"${2}")
	var b strings.Builder
	for node != "" {
		before, after, found := strings.Cut(text, node)
		if !found {
			break
		}
		word := strings.TrimRightFunc(before, inWord) == before && strings.TrimLeftFunc(after, inWord) == after
		if b.WriteString(before); word {
			b.WriteString(blank)
		} else {
			b.WriteString(node)
		}
		text = after
	}
	return b.String() + text
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func anonymous(node string, texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = Anonymous(node, text)
	}
	return all
}
