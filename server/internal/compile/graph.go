package compile

import (
	"fmt"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
)

// need is an edge, seen from the resource that comes later.
type need struct {
	first    *resource
	relation relation
	pos      problem.Pos
}

// graph is resources in the order declared, with their needs.
type graph []*resource

// link gives the resources their edges, and reports those that cannot stand together.
func (b *build) link(resources []*resource) graph {
	byID := make(map[kind.ID]*resource, len(resources))
	valid, declared := make([]*resource, 0, len(resources)), make([]kind.Declared, 0, len(resources))
	for _, r := range resources {
		if byID[r.id] = r; r.desired != nil {
			valid, declared = append(valid, r), append(declared, kind.Declared{ID: r.id, Resource: r.desired})
		}
	}
	for _, r := range resources {
		for _, d := range r.declarations {
			for _, e := range d.edges {
				if other := byID[e.other]; other != nil {
					b.report(connect(r, other, e.relation, d.pos))
				} else if b.unknown == nil { // otherwise a module that failed might have declared it
					b.report(dangling(d, e, resources))
				}
			}
		}
	}
	for _, e := range kind.Implied(declared) {
		then := valid[e.Then]
		then.needs = append(then.needs, need{valid[e.First], implied, then.pos})
	}
	for _, c := range kind.Conflicts(declared) {
		first, second := valid[min(c.A, c.B)], valid[max(c.A, c.B)]
		b.report(problem.Errorf(second.pos, "%s conflicts with %s, declared at %s: %s", second.id, first.id, first.pos, b.scrubber().Scrub(c.Message)))
	}
	for _, r := range resources {
		slices.SortStableFunc(r.needs, func(x, y need) int { return x.first.serial - y.first.serial })
	}
	return resources
}

func connect(r, other *resource, how relation, pos problem.Pos) error {
	first, then := other, r
	if how == before || how == notify {
		first, then = r, other
	}
	then.needs = append(then.needs, need{first, how, pos})
	if (how == notify || how == subscribe) && then.desired != nil && !kind.Refreshable(then.desired) {
		return problem.Errorf(pos, "%s: %s cannot be refreshed", how, then.id).Hint("for order alone, use require or before")
	}
	return nil
}

func dangling(d *declaration, e edge, resources []*resource) error {
	if e.sensitive {
		return problem.Errorf(d.pos, "%s: %s names a resource that is not declared", d.id, e.relation)
	}
	var known []string
	for _, r := range resources {
		known = append(known, r.id.String())
	}
	return problem.Errorf(d.pos, "%s: %s: %s is not declared", d.id, e.relation, e.other).Suggest(e.other.String(), known)
}

// order returns the resources as declared, but each after those it needs. An implied edge that
// would close a cycle is dropped.
func (g graph) order() ([]*resource, error) {
	for {
		s := &sorter{graph: g, states: make([]state, len(g))}
		cycle := s.all()
		if cycle == nil {
			return s.sorted, nil
		}
		i := slices.IndexFunc(cycle, func(st step) bool { return st.relation == implied })
		if i < 0 {
			return nil, cycleError(cycle)
		}
		cycle[i].then.needs = slices.DeleteFunc(cycle[i].then.needs, func(n need) bool { return n == cycle[i].need })
	}
}

type state uint8

const (
	waiting state = iota
	onPath
	placed
)

// step is an edge that the sorter is following.
type step struct {
	then *resource
	need
}

// sorter places resources depth first. Its methods return the first cycle they meet.
type sorter struct {
	graph  graph
	states []state
	path   []step
	sorted []*resource
}

func (s *sorter) all() []step {
	for _, r := range s.graph {
		if cycle := s.place(r); cycle != nil {
			return cycle
		}
	}
	return nil
}

func (s *sorter) place(r *resource) []step {
	switch s.states[r.serial] {
	case placed:
		return nil
	case onPath:
		return s.path[slices.IndexFunc(s.path, func(st step) bool { return st.then == r }):]
	}
	s.states[r.serial] = onPath
	for _, n := range r.needs {
		s.path = append(s.path, step{r, n})
		if n.first.module != r.module && s.states[n.first.serial] == waiting {
			if cycle := s.placeEarlier(n.first); cycle != nil {
				return cycle
			}
		}
		if cycle := s.place(n.first); cycle != nil {
			return cycle
		}
		s.path = s.path[:len(s.path)-1]
	}
	s.states[r.serial], s.sorted = placed, append(s.sorted, r)
	return nil
}

// placeEarlier places what r's module declared before r, as far as edges allow. A file that an
// edge pulls forward may still need the package declared above it.
func (s *sorter) placeEarlier(r *resource) []step {
	if r.module.Independent {
		return nil
	}
	start := r.serial
	for start > 0 && s.graph[start-1].module == r.module && s.states[start-1] != placed {
		start--
	}
	for _, earlier := range s.graph[start:r.serial] {
		if s.blocked(earlier, map[*resource]bool{}) {
			break
		}
		if cycle := s.place(earlier); cycle != nil {
			return cycle
		}
	}
	return nil
}

// blocked reports whether r must come after a resource that is itself waiting for it.
func (s *sorter) blocked(r *resource, seen map[*resource]bool) bool {
	if s.states[r.serial] != waiting || seen[r] {
		return s.states[r.serial] == onPath
	}
	seen[r] = true
	return slices.ContainsFunc(r.needs, func(n need) bool { return s.blocked(n.first, seen) })
}

func cycleError(cycle []step) error {
	var parts []string
	for _, st := range cycle {
		parts = append(parts, fmt.Sprintf("%s comes after %s (%s at %s)", st.then.id, st.first.id, st.relation, st.pos))
	}
	return problem.Errorf(cycle[0].pos, "resources form a cycle: %s", strings.Join(parts, "; "))
}
