package kind

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
)

// Scope is what a resource may know of the rest of its catalogue.
type Scope struct {
	byKind map[string][]Declared
	// managed maps every managed path, and the directories above it, to whether it has to exist.
	managed map[string]bool
}

// NewScope indexes a whole catalogue.
func NewScope(all []Declared) *Scope {
	s := &Scope{byKind: make(map[string][]Declared), managed: make(map[string]bool)}
	for _, d := range all {
		s.byKind[d.ID.Kind] = append(s.byKind[d.ID.Kind], d)
		for _, p := range Paths(d.Resource) {
			present := !isAbsent(d.Resource)
			s.managed[p] = s.managed[p] || present
			for dir := range Parents(p) {
				s.managed[dir] = s.managed[dir] || present
			}
		}
	}
	return s
}

// OfKind returns the catalogue's resources of one kind.
func (s *Scope) OfKind(kind string) []Declared { return s.byKind[kind] }

// Declares reports whether the catalogue has a resource, present or absent.
func (s *Scope) Declares(id ID) bool {
	return slices.ContainsFunc(s.byKind[id.Kind], func(d Declared) bool { return d.ID == id })
}

// manages reports whether a path, or anything under it, belongs to some resource.
func (s *Scope) manages(p string) bool {
	if _, ok := s.managed[p]; ok {
		return true
	}
	// Only the node knows whose home a directory is.
	holdsKeys := path.Base(p) == ".ssh" || strings.HasSuffix(p, "/"+authorizedKeysFile)
	return holdsKeys && len(s.byKind["authorized_keys"]) > 0
}

// needs reports whether some resource needs a path to exist.
func (s *Scope) needs(p string) bool { return s.managed[p] }

// Parents yields the directories above a path, nearest first, without the root.
func Parents(p string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(p); len(dir) > 1 && yield(dir); {
			dir = path.Dir(dir)
		}
	}
}

// Edge orders two resources, given by their indexes.
type Edge struct{ First, Then int }

// Implied returns the edges that need not be declared, such as a file after its
// directory and owner. Things are removed in the opposite order.
func Implied(all []Declared) []Edge {
	index := make(map[ID]int, len(all))
	for i, d := range all {
		index[d.ID] = i
	}
	var edges []Edge
	for i, d := range all {
		for _, id := range ask(d.Resource, dependent.after) {
			switch j, declared := index[id]; {
			case !declared || j == i:
			case !isAbsent(all[j].Resource):
				edges = append(edges, Edge{First: j, Then: i})
			case isAbsent(d.Resource):
				edges = append(edges, Edge{First: i, Then: j})
			}
		}
	}
	return edges
}

// Conflict is a pair of resources, given by their indexes, that cannot both hold.
type Conflict struct {
	A, B    int
	Message string
}

// Conflicts returns the resources that would undo each other's changes to a path.
func Conflicts(all []Declared) []Conflict {
	var conflicts []Conflict
	owners := make(map[string][]int)
	for i, d := range all {
		for _, p := range Paths(d.Resource) {
			for _, j := range owners[p] {
				if !shares(d.Resource, all[j].Resource) && !shares(all[j].Resource, d.Resource) {
					message := fmt.Sprintf("%s and %s would undo each other's changes to %s", all[j].ID, d.ID, p)
					conflicts = append(conflicts, Conflict{A: j, B: i, Message: message})
					break
				}
			}
			owners[p] = append(owners[p], i)
		}
	}
	return conflicts
}

func shares(a, b Resource) bool { return ask(a, func(s sharer) bool { return s.shares(b) }) }
