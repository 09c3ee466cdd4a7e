// Package phrase puts the API's values into words, the same in the terminal, the web console and the server's own messages.
package phrase

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

const shortLength = 12

// LongID matches a run's id, which has hyphens, a commit or a digest.
var LongID = regexp.MustCompile(`\b([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{40}|(sha256:)?[0-9a-f]{64})\b`)

// ShortRun returns the end of a run's id, which is its random part.
func ShortRun(id string) string { return id[max(0, len(id)-shortLength):] }

// ShortHash returns the start of a revision, a commit or a digest.
func ShortHash(hash string) string {
	hash = strings.TrimPrefix(hash, "sha256:")
	return hash[:min(len(hash), shortLength)]
}

// Resource returns a resource's identity as kind[name].
func Resource(id *suilv1.ResourceId) string { return id.GetKind() + "[" + id.GetName() + "]" }

// ParseResource is the reverse of [Resource]. It does not check the kind or the name.
func ParseResource(text string) (_ *suilv1.ResourceId, ok bool) {
	kind, rest, _ := strings.Cut(text, "[")
	name, ok := strings.CutSuffix(rest, "]")
	return &suilv1.ResourceId{Kind: kind, Name: name}, ok
}

// Count returns "1 node" or "2 nodes".
func Count[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration returns d with no more digits than a person wants.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Elapsed is [Duration] for the time between two moments. It is empty unless both are set.
func Elapsed(from, to *timestamppb.Timestamp) string {
	if from == nil || to == nil {
		return ""
	}
	return Duration(to.AsTime().Sub(from.AsTime()))
}

// Position returns a place in a site as file:line:column, or as much of that as is known.
func Position(p *suilv1.Position) string {
	switch {
	case p.GetLine() == 0:
		return p.GetFile()
	case p.GetColumn() == 0:
		return fmt.Sprintf("%s:%d", p.GetFile(), p.GetLine())
	}
	return fmt.Sprintf("%s:%d:%d", p.GetFile(), p.GetLine(), p.GetColumn())
}

// Clip returns up to limit bytes from the start of text, and marks a cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Some lists names, which are the first of so many: "web1, web2 and 3 more".
func Some(names []string, total int) string {
	if total > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
	}
	return strings.Join(names, ", ")
}
