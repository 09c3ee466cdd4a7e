package kind

import (
	"iter"
	"path"
	"strings"
)

// Scope is what a resource may know of the rest of its catalogue.
type Scope struct {
	// Site is the id of the site that the catalogue is from, if it has one.
	Site string

	all    []Declared
	byKind map[string][]Declared
	byID   map[ID]Resource
	// documents holds the latest text of each edited file, by its resolved path.
	documents map[string]*document
	// placeholders holds the answers of placeholdersBefore, once it has been asked.
	placeholders map[string]map[string]string
	// declared has the managed paths as the site names them, and resolved as Aliases found them on the node.
	declared, resolved pathSet
	// aliased has the other names that managed paths have on the node.
	aliased []claim
}

// pathSet maps paths, and the directories above them, to whether they have to exist.
type pathSet map[string]bool

func (set pathSet) add(p string, present bool) {
	set[p] = set[p] || present
	for dir := range Parents(p) {
		set[dir] = set[dir] || present
	}
}

// NewScope indexes a whole catalogue.
func NewScope(all []Declared) *Scope {
	s := &Scope{all: all, byKind: make(map[string][]Declared), declared: make(pathSet)}
	s.byID, s.documents = make(map[ID]Resource), make(map[string]*document)
	for _, d := range all {
		s.byKind[d.ID.Kind] = append(s.byKind[d.ID.Kind], d)
		s.byID[d.ID] = d.Resource
		if Adjusts(d.Resource) {
			continue
		}
		for _, p := range Paths(d.Resource) {
			s.declared.add(p, !isAbsent(d.Resource))
		}
	}
	return s
}

// OfKind returns the catalogue's resources of one kind.
func (s *Scope) OfKind(kind string) []Declared { return s.byKind[kind] }

// Declares reports whether the catalogue has a resource, present or absent.
func (s *Scope) Declares(id ID) bool { return s.byID[id] != nil }

// manages reports whether a path, or anything under it, belongs to some resource.
func (s *Scope) manages(p string) bool {
	_, declared := s.declared[p]
	if _, resolved := s.resolved[p]; declared || resolved {
		return true
	}
	return s.holdsKeys(p)
}

// holdsKeys reports whether a path may belong to authorized_keys. Only the node knows whose home a directory is.
func (s *Scope) holdsKeys(p string) bool {
	return (path.Base(p) == ".ssh" || strings.HasSuffix(p, "/"+authorizedKeysFile)) && len(s.byKind["authorized_keys"]) > 0
}

// needs reports whether some resource needs a path to exist.
func (s *Scope) needs(p string) bool { return s.declared[p] || s.resolved[p] }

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
		for _, id := range ask(d.Resource, nicknamed.alsoKnownAs) {
			index[id] = i
		}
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
		for _, id := range ask(d.Resource, forerunner.before) {
			if j, declared := index[id]; declared {
				edges = append(edges, Edge{First: i, Then: j})
			}
		}
	}
	return edges
}
