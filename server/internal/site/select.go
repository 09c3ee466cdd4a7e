package site

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Why nodes cannot be selected.
var (
	ErrNoMatch     = fault.NotFound.Errorf("no node matches")
	ErrBadSelector = fault.Invalid.Errorf("invalid pattern")
)

// Matches reports whether the node satisfies every field of a selector that is set.
func (n *Node) Matches(selector *suilv1.Selector) bool {
	patterns := selector.GetNodes()
	return n.fits(selector) && (len(patterns) == 0 || slices.ContainsFunc(patterns, n.isCalled))
}

func (n *Node) isCalled(pattern string) bool {
	matched, _ := path.Match(pattern, n.Name) // a bad pattern matches nothing
	return matched
}

// fits is Matches without the names.
func (n *Node) fits(selector *suilv1.Selector) bool {
	for name, want := range selector.GetLabels() {
		if value, ok := n.Labels[name]; !ok || value != want {
			return false
		}
	}
	roles, groups := selector.GetRoles(), selector.GetGroups()
	return (len(roles) == 0 || slices.Contains(roles, n.Role)) && (len(groups) == 0 || slices.ContainsFunc(groups, n.isIn))
}

func (n *Node) isIn(group string) bool { return slices.Contains(n.Groups, group) }

// DescribeSelector returns a selector in words, such as "role web, zone=a".
func DescribeSelector(selector *suilv1.Selector) string {
	var parts []string
	if nodes := selector.GetNodes(); len(nodes) > 0 {
		parts = append(parts, strings.Join(nodes, " or "))
	}
	if roles := selector.GetRoles(); len(roles) > 0 {
		parts = append(parts, "role "+strings.Join(roles, " or "))
	}
	if groups := selector.GetGroups(); len(groups) > 0 {
		parts = append(parts, "group "+strings.Join(groups, " or "))
	}
	for _, name := range slices.Sorted(maps.Keys(selector.GetLabels())) {
		parts = append(parts, name+"="+selector.GetLabels()[name])
	}
	return cmp.Or(strings.Join(parts, ", "), "every node")
}

// Node returns the node of a name. The error wraps [ErrNoMatch].
func (s *Site) Node(name string) (*Node, error) {
	if n := s.byName[name]; n != nil {
		return n, nil
	}
	return nil, noMatch(fmt.Sprintf("%q", name), name, slices.Collect(maps.Keys(s.byName)))
}

// Select returns the nodes that a selector picks, by name. It is an error, which
// wraps [ErrNoMatch], if the selector or any one name, role or group in it picks none.
func (s *Site) Select(selector *suilv1.Selector) ([]*Node, error) {
	for _, pattern := range selector.GetNodes() {
		if err := checkPattern(pattern); err != nil {
			return nil, err
		}
		if len(s.called(pattern)) == 0 {
			return nil, noMatch(fmt.Sprintf("%q", pattern), pattern, slices.Collect(maps.Keys(s.byName)))
		}
	}
	for _, role := range selector.GetRoles() {
		if roles := s.distinct(func(n *Node) string { return n.Role }); !slices.Contains(roles, role) {
			return nil, noMatch(fmt.Sprintf("role %q", role), role, roles)
		}
	}
	for _, group := range selector.GetGroups() {
		if !s.hasMembers(group) {
			return nil, s.noMembers(group)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(selector.GetLabels())) {
		value := selector.GetLabels()[name]
		if values := s.distinct(func(n *Node) string { return n.Labels[name] }); value != "" && !slices.Contains(values, value) {
			return nil, noMatch(fmt.Sprintf("label %q", name+"="+value), value, values)
		}
	}
	nodes := s.matching(selector)
	if len(nodes) == 0 && proto.Size(selector) > 0 {
		return nil, fmt.Errorf("%w all of the names, roles, groups and labels given", ErrNoMatch)
	}
	return nodes, nil
}

func noMatch(what, word string, known []string) error {
	if closest := problem.Closest(word, known); closest != "" {
		return fault.Errorf("%w %s", ErrNoMatch, what).Hint("did you mean %q?", closest)
	}
	return fmt.Errorf("%w %s", ErrNoMatch, what)
}

// distinct returns the different values, other than "", that a function gives for the nodes.
func (s *Site) distinct(value func(*Node) string) []string {
	values := map[string]bool{}
	for _, n := range s.nodes {
		values[value(n)] = true
	}
	delete(values, "")
	return slices.Collect(maps.Keys(values))
}

func (s *Site) matching(selector *suilv1.Selector) []*Node {
	var nodes []*Node
	for _, pattern := range selector.GetNodes() {
		nodes = append(nodes, s.called(pattern)...)
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	if len(selector.GetNodes()) == 0 {
		nodes = slices.Clone(s.nodes)
	}
	return slices.DeleteFunc(slices.Compact(nodes), func(n *Node) bool { return !n.fits(selector) })
}

// called returns the nodes that match a name or a glob.
func (s *Site) called(pattern string) []*Node {
	if n := s.byName[pattern]; n != nil {
		return []*Node{n}
	}
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n *Node) bool { return !n.isCalled(pattern) })
}

func checkPattern(pattern string) error {
	if _, err := path.Match(pattern, ""); err != nil {
		return fmt.Errorf("%w %q", ErrBadSelector, pattern)
	}
	return nil
}

// selectorKeys returns the keys of a selector, and then the others.
func selectorKeys(others ...string) []string {
	return append([]string{"role", "group", "labels", "nodes"}, others...)
}

// readSelector reads the [selectorKeys] of a map.
func (l *loader) readSelector(f fields) *suilv1.Selector {
	return &suilv1.Selector{
		Nodes: readList(f, "nodes", asPattern), Roles: readList(f, "role", l.asRole),
		Groups: readList(f, "group", l.asGroup), Labels: f.labels("labels"),
	}
}

func asPattern(v *yamltree.Value) (string, error) {
	pattern, err := asLine(v)
	if err != nil {
		return "", err
	}
	if err := checkPattern(pattern); err != nil {
		return "", problem.Errorf(v.Pos, "%w", err)
	}
	return pattern, nil
}
