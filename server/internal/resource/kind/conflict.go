package kind

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Conflict is a pair of resources, given by their indexes, that cannot both hold.
type Conflict struct {
	A, B    int
	Message string
}

// Conflicts returns the resources that would undo each other's changes to a path.
func Conflicts(all []Declared) (conflicts []Conflict) {
	byPath := make(map[string][]claim)
	for _, c := range claimsOf(all) {
		byPath[c.path] = append(byPath[c.path], c)
	}
	for _, p := range slices.Sorted(maps.Keys(byPath)) {
		first := make(map[int]int) // Each resource is reported with only its earliest rival.
		for a, b := range clashes(all, byPath[p]) {
			if known, ok := first[b.owner]; !ok || a.owner < known {
				first[b.owner] = a.owner
			}
		}
		for b, a := range first {
			message := fmt.Sprintf("%s and %s would undo each other's changes to %s", all[a].ID, all[b].ID, p)
			conflicts = append(conflicts, Conflict{A: a, B: b, Message: message})
		}
	}
	slices.SortStableFunc(conflicts, func(x, y Conflict) int { return x.B - y.B })
	return conflicts
}

// claim is a path, and the index of a resource that manages it.
type claim struct {
	path  string
	owner int
}

func claimsOf(all []Declared) (claims []claim) {
	for i, d := range all {
		for _, p := range Paths(d.Resource) {
			claims = append(claims, claim{p, i})
		}
	}
	return claims
}

// clashes yields the pairs of claims on one file whose resources cannot share it, the earlier
// first, and perhaps twice. A file may have thousands of edits, so not every pair is tried.
func clashes(all []Declared, claims []claim) iter.Seq2[claim, claim] {
	return func(yield func(a, b claim) bool) {
		try := func(a, b claim) bool {
			if a.owner > b.owner {
				a, b = b, a
			}
			first, second := all[a.owner].Resource, all[b.owner].Resource
			return a.owner == b.owner || shares(first, second) || shares(second, first) || yield(a, b)
		}
		line := func(c claim) *Line {
			l, _ := all[c.owner].Resource.(*Line)
			return l
		}
		var edits []claim
		for _, c := range claims {
			switch {
			case line(c) != nil:
				edits = append(edits, c)
			case IsEdit(all[c.owner].Resource):
			case slices.ContainsFunc(claims, func(other claim) bool { return !try(c, other) }):
				return
			}
		}

		for a, b := range rivalSettings(all, claims) {
			if !try(a, b) {
				return
			}
		}

		// Two lines clash only if one claims the other's line.
		slices.SortStableFunc(edits, func(a, b claim) int { return strings.Compare(line(a).Line, line(b).Line) })
		sorted := make([]string, len(edits))
		for i, c := range edits {
			sorted[i] = line(c).Line
		}
		for _, c := range edits {
			for i := range line(c).claimsAmong(sorted) {
				if !try(c, edits[i]) {
					return
				}
			}
		}
	}
}

func shares(a, b Resource) bool { return ask(a, func(s sharer) bool { return s.shares(b) }) }
