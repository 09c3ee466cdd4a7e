package phrase

import (
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Changed reports whether a resource was changed or, in a plan, would be.
func Changed(r *suilv1.ResourceResult) bool {
	return r.GetOutcome() == suilv1.Outcome_OUTCOME_WOULD_CHANGE || r.GetOutcome() == suilv1.Outcome_OUTCOME_CHANGED
}

// KindOf says whether a resource is added, removed or modified.
func KindOf(r *suilv1.ResourceResult) suilv1.DiffKind {
	for _, c := range r.GetChanges() {
		switch {
		case c.GetAttribute() == "state" && c.GetBefore() == "absent":
			return suilv1.DiffKind_DIFF_KIND_ADDED
		case c.GetAttribute() == "state" && c.GetAfter() == "absent":
			return suilv1.DiffKind_DIFF_KIND_REMOVED
		}
	}
	return suilv1.DiffKind_DIFF_KIND_MODIFIED
}

// Changes returns a result's changes, less the one that says only that the resource is added.
func Changes(r *suilv1.ResourceResult) []*suilv1.Change {
	return slices.DeleteFunc(slices.Clone(r.GetChanges()), func(c *suilv1.Change) bool {
		return Changed(r) && c.GetAttribute() == "state" && c.GetBefore() == "absent" && c.GetAfter() == "present"
	})
}

// Hunks returns a unified diff without the file names at its top.
func Hunks(diff string) string {
	if i := strings.Index(diff, "\n@@ "); i >= 0 && strings.HasPrefix(diff, "--- ") {
		return diff[i+1:]
	}
	return diff
}

// Takeover says what is overwritten, and what becomes of it. It names the file if path is not "".
func Takeover(t *suilv1.Takeover, path string) string {
	what, preposition := "first overwrite", " of "
	switch t.GetReason() {
	case suilv1.TakeoverReason_TAKEOVER_REASON_EDITED:
		what, preposition = "overwrites an edit", " to "
	case suilv1.TakeoverReason_TAKEOVER_REASON_UNSEEN:
		what, preposition = "overwrites what the plan did not see", " in "
	}
	if path != "" {
		what += preposition + path
	}
	return what + ": " + keeping(t.GetKeeping())
}

func keeping(k suilv1.Keeping) string {
	switch k {
	case suilv1.Keeping_KEEPING_SHIPPED:
		return "it is as its package shipped it, so no original is kept"
	case suilv1.Keeping_KEEPING_TOO_LARGE:
		return "it is too large, so NO original is kept"
	}
	return "the original is kept"
}

// Remarks is what a report, or the last event of a node, says besides its results.
type Remarks interface {
	GetUnmanaged() []*suilv1.ResourceId
	GetLeftovers() []*suilv1.Leftover
	GetWarnings() []string
}

// Leftovers returns the resources that have left the catalogue. An older report has only their ids.
func Leftovers(r Remarks) []*suilv1.Leftover {
	all := slices.Clone(r.GetLeftovers())
	for _, id := range r.GetUnmanaged()[min(len(all), len(r.GetUnmanaged())):] {
		all = append(all, &suilv1.Leftover{Id: id})
	}
	return all
}

// Stays says for how long a leftover stays.
func Stays(l *suilv1.Leftover) string {
	if l.GetPrunable() {
		return "it stays on the node until --prune"
	}
	return "it stays on the node"
}

// OutputLines splits what a program printed into the lines that it would have
// left on a screen, less the blank ones.
func OutputLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \r\n")
		if line = line[strings.LastIndexByte(line, '\r')+1:]; line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
