// Package phrase puts the API's values into words, the same in the terminal and in the web console.
package phrase

import (
	"fmt"
	"regexp"
	"strings"
	"time"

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
