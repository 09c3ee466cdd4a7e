package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// search is what a query finds in the whole site, by the values of its `same` labels.
type search map[string]*findings

// findings is what a query finds in some nodes, in the order of their names.
type findings struct {
	list    *yamltree.Value
	owners  []string // the node of each item of list
	matched int      // how many nodes were read
	unseen  []*Node  // those whose facts are wanted but not known
	// problems are about the nodes' values, not about any one lookup.
	problems []error
	err      error
}

// answer is what a lookup gives one node.
type answer struct {
	value    *yamltree.Value
	warnings []error
	err      error
}

func (r *Resolver) answer(q *query, asker *Node) answer {
	if q.err != nil {
		return answer{err: q.err}
	}
	found := r.findFor(q, asker)
	a := answer{warnings: slices.Clip(found.problems), err: found.err}
	if len(found.unseen) > 0 {
		a.warnings = append(a.warnings, problem.Warnf(q.pos, "!LOOKUP lacks the facts of nodes never seen, such as %s", found.unseen[0].Name).
			Hint("a plan, an apply or `suilctl facts` collects them"))
	}
	items := found.list.Items
	switch {
	case a.err != nil:
	case r.strict && len(found.unseen) > 0:
		a.err = unseenError(found.unseen)
	case q.one && len(items) > 1:
		a.err = problem.Errorf(q.pos, "!LOOKUP wants one value, but found %d", len(items)).
			Hint("the first two are from %s and %s", found.owners[0], found.owners[1])
	case q.one && len(items) == 1:
		a.value = items[0]
	case !q.one && (len(items) > 0 || q.optional || len(found.unseen) > 0):
		placed := *found.list
		placed.Pos = q.pos
		a.value = &placed
	case q.optional:
	case r.offline && len(found.unseen) > 0:
		a.value, a.err = r.standIn(q, found.unseen[0])
	default:
		a.err = r.foundNothing(q, asker, found)
	}
	return a
}

func (r *Resolver) foundNothing(q *query, asker *Node, found *findings) error {
	lacked := slices.IndexFunc(q.same, func(label string) bool { return asker.Labels[label] == "" })
	switch {
	case r.site.incomplete != nil:
		return r.site.incomplete // the lookup may need the node that could not be read
	case lacked >= 0:
		return problem.Errorf(q.pos, "!LOOKUP found nothing: the node that asks has no label %q", q.same[lacked]).
			Hint("add `optional: true` if that is fine")
	case found.matched == 0:
		return problem.Errorf(q.pos, "!LOOKUP found nothing: no node matches").Hint("add `optional: true` if that is fine")
	case len(found.unseen) > 0:
		return problem.Errorf(q.pos, "!LOOKUP needs the facts of %s, which was never seen", found.unseen[0].Name).
			Hint("`suilctl facts %s` collects them", found.unseen[0].Name)
	}
	var paths []string
	for _, f := range q.fields {
		paths = append(paths, f.path)
	}
	what := strings.Join(paths, " and ")
	if q.ip != ipAny {
		what += fmt.Sprintf(" with an IP%s address", q.ip)
	}
	return problem.Errorf(q.pos, "!LOOKUP found nothing: no matching node has %s", what).
		Hint("a lookup sees neither OS layers nor other lookups; add `optional: true` if nothing is fine")
}

// findFor narrows the search to the node that asks.
func (r *Resolver) findFor(q *query, asker *Node) *findings {
	if q.self == selfOnly {
		return r.find(q, slices.DeleteFunc([]*Node{asker}, func(n *Node) bool { return !q.reads(n) }))
	}
	groups, _ := r.searches.Get(q.id, func() (search, error) { return r.search(q), nil })
	found := groups[q.group(asker)]
	switch {
	case found == nil:
		return r.find(q, nil)
	case q.self == selfExclude && q.reads(asker):
		return found.without(asker)
	}
	return found
}

func (r *Resolver) search(q *query) search {
	groups := map[string][]*Node{}
	for _, n := range r.site.matching(q.selector) {
		if q.reads(n) {
			groups[q.group(n)] = append(groups[q.group(n)], n)
		}
	}
	s := search{}
	for group, nodes := range groups {
		s[group] = r.find(q, nodes)
	}
	return s
}

func (r *Resolver) find(q *query, nodes []*Node) *findings {
	found := &findings{matched: len(nodes)}
	var items []*yamltree.Value
	for _, n := range nodes {
		facts := r.facts.Facts(n.Name)
		if q.readsFacts() && facts == nil {
			found.unseen = append(found.unseen, n)
			continue
		}
		source := source{resolver: r, node: n, facts: facts}
		results, err := q.results(&source)
		found.problems, found.err = append(found.problems, source.problems...), cmp.Or(found.err, err)
		for _, result := range results {
			items, found.owners = append(items, result), append(found.owners, n.Name)
		}
	}
	found.list = yamltree.NewList(q.pos, items)
	return found
}

// without returns the findings with one node left out.
func (f *findings) without(n *Node) *findings {
	first, _ := slices.BinarySearch(f.owners, n.Name)
	end := first
	for end < len(f.owners) && f.owners[end] == n.Name {
		end++
	}
	rest, list := *f, *f.list
	list.Items = slices.Concat(list.Items[:first], list.Items[end:])
	rest.list, rest.matched = &list, f.matched-1
	// Messages name at most two owners, so only those are copied.
	rest.owners = slices.Concat(f.owners[:min(first, 2)], f.owners[end:min(end+2, len(f.owners))])
	if i := slices.Index(f.unseen, n); i >= 0 {
		rest.unseen = slices.Concat(f.unseen[:i], f.unseen[i+1:])
	}
	return &rest
}

func (r *Resolver) standIn(q *query, n *Node) (*yamltree.Value, error) {
	results, err := q.results(&source{resolver: r, node: n, facts: standInFacts(n)})
	if len(results) == 0 {
		return nil, err
	}
	return results[0], err
}

// source is a node as lookups see it.
type source struct {
	resolver *Resolver
	node     *Node
	facts    *suilv1.Facts
	problems []error
}

// at returns the node's value at a dotted path, or nil.
func (s *source) at(path string) *yamltree.Value {
	n := s.node
	root, rest, _ := strings.Cut(path, ".")
	switch root {
	case fieldName:
		return yamltree.NewText(n.Pos, n.Name).At(rest)
	case fieldFacts:
		return s.fact(rest)
	}
	site := s.resolver.site
	if site.isIdentity(root) {
		return n.identity.At(path)
	}
	if site.modules[root] != nil && !slices.Contains(n.Modules, root) {
		return nil
	}
	return s.resolver.mergeBare(site.stack(n, nil), root).value.At(rest)
}
