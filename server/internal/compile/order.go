package compile

import (
	"fmt"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
)

// order returns the resources as declared, but each after those it needs. An implied edge that
// would close a cycle is dropped.
func (g graph) order() ([]*resource, error) {
	for {
		s := &sorter{graph: g, states: make([]state, len(g))}
		cycle := s.all()
		if cycle == nil {
			return s.sorted, s.ambiguous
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
	// ambiguous is about the first command for which the site gives no one right place.
	ambiguous error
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
		if cycle := s.pull(step{r, n}); cycle != nil {
			return cycle
		}
		s.path = s.path[:len(s.path)-1]
	}
	s.states[r.serial], s.sorted = placed, append(s.sorted, r)
	return nil
}

// pull places the resource that an edge needs. If that is another module's, it brings along
// what it may depend on: a file that is pulled forward may need the package declared above it.
//
// What runs something must not pass resources that were declared before it, unless the site
// asks for that. So a check always stays behind, and an implied edge leaves services too. A
// command may be needed early or late, and only the site can say which.
func (s *sorter) pull(edge step) []step {
	var commands []*resource
	stated := edge.isStated()
	for _, earlier := range s.declaredBefore(edge) {
		if s.blocked(earlier, map[*resource]bool{}) {
			break
		}
		switch {
		case kind.IsCheck(earlier.desired):
		case stated || !kind.Refreshable(earlier.desired):
			if cycle := s.place(earlier); cycle != nil {
				return cycle
			}
		case kind.IsAction(earlier.desired):
			commands = append(commands, earlier)
		}
	}
	if cycle := s.place(edge.first); cycle != nil {
		return cycle
	}
	for _, command := range commands {
		if s.ambiguous == nil && s.states[command.serial] == waiting {
			s.ambiguous = ambiguity(edge, command)
		}
	}
	return nil
}

// declaredBefore returns what another module declared before the resource that an edge needs.
func (s *sorter) declaredBefore(edge step) []*resource {
	r := edge.first
	if r.module == edge.then.module || r.module.Independent || s.states[r.serial] != waiting {
		return nil
	}
	start := r.serial
	for start > 0 && s.graph[start-1].module == r.module && s.states[start-1] != placed {
		start--
	}
	return s.graph[start:r.serial]
}

// isStated reports whether the site itself has the later resource wait for the other's module.
func (st step) isStated() bool {
	return slices.ContainsFunc(st.then.needs, func(n need) bool { return n.relation != implied && n.first.module == st.first.module })
}

func ambiguity(edge step, command *resource) error {
	early, late := edge.then, edge.first
	return problem.Errorf(command.pos, "%s could run before or after %s, declared at %s, which needs %s from this module", command.id, early.id, early.pos, late.id).
		Hint("to run it before, list %s ahead of %s, or give %s `require = %q`; to run it after, declare %s above it",
			late.module.Name, early.module.Name, early.id, late.id.String(), late.id)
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
