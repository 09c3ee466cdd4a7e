package site

import (
	"slices"
	"strings"
	"sync"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/memo"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Resolver merges the layers of nodes, and answers their lookups from one set of facts. It is
// safe for concurrent use.
//
// Nodes with the same layers share the result of merging them, and all nodes share the result
// of a lookup. So the work is linear in the size of the fleet.
type Resolver struct {
	site    *Site
	facts   Facts
	offline bool
	// strict makes a lookup fail with an unseenError, where it would leave nodes out.
	strict     bool
	strictTwin func() *Resolver

	merges      memo.Map[mergeKey, *merged]
	searches    memo.Map[string, search]
	contributed memo.Map[contributedKey, *layer]
}

// Resolver returns a Resolver whose lookups read facts, which may be nil and
// must not change.
func (s *Site) Resolver(facts Facts) *Resolver {
	if facts == nil {
		facts = FactsMap{}
	}
	r := &Resolver{site: s, facts: facts}
	r.strictTwin = sync.OnceValue(r.newStrictTwin)
	return r
}

// OfflineResolver is like [Site.Resolver], for commands that contact no node. If a lookup
// needs one fact of a node that was never seen, it gets a made-up value and a warning.
// Otherwise a new site could not be checked before its first run.
func (s *Site) OfflineResolver(facts Facts) *Resolver {
	r := s.Resolver(facts)
	r.offline = true
	return r
}

// Config is a node's merged data.
type Config struct {
	// Data maps the reserved keys that are set, and then the name of each of the
	// node's modules, to its value. It holds no tag and no lookup.
	Data *yamltree.Value
	// Warnings is a [*problem.Error], or nil.
	Warnings error
}

// Resolve merges the layers of a node that runs os. A nil os has no OS layers.
func (r *Resolver) Resolve(n *Node, os *suilv1.OperatingSystem, contributed ...Contributed) (*Config, error) {
	var problems problem.List
	layers := r.site.stack(n, os, r.contributedLayers(contributed)...)
	for _, ly := range layers {
		problems.Add(ly.err)
	}
	entries := slices.Clone(n.identity.Entries)
	for _, key := range mergedKeys(n) {
		v := r.merge(n, layers, key).finish(&problems)
		if v == nil {
			v = &yamltree.Value{Pos: n.Pos}
		}
		if !v.IsNull() || r.site.modules[key] != nil {
			entries = append(entries, yamltree.Entry{Key: key, Pos: v.Pos, Value: v})
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return &Config{Data: yamltree.NewMap(n.Pos, entries), Warnings: problems.Warnings()}, nil
}

func mergedKeys(n *Node) []string {
	return append([]string{keyVars, keyDeployment, keySchedule}, n.Modules...)
}

// merged is the result of merging one top-level key of some layers.
type merged struct {
	value    *yamltree.Value
	problems []error
	// failed holds the lookups that have no answer. They stay in value, and
	// count as errors only if no higher layer overrides them.
	failed       []failure
	contributors contributors
}

type failure struct {
	lookup *yamltree.Value
	err    error
}

// finish returns the value, and adds its errors and warnings to problems.
func (m *merged) finish(problems *problem.List) *yamltree.Value {
	value, errs := m.withoutFailed()
	for _, err := range slices.Concat(m.problems, errs) {
		problems.Add(err)
	}
	return value
}

// withoutFailed takes the failed lookups that were not overridden out of the value, and returns their errors.
func (m *merged) withoutFailed() (value *yamltree.Value, errs []error) {
	if len(m.failed) == 0 {
		return m.value, nil
	}
	value = m.value.Expand(func(lookup *yamltree.Value) *yamltree.Value {
		for _, f := range m.failed {
			if f.lookup == lookup {
				errs = append(errs, f.err)
			}
		}
		return nil
	})
	return value, errs
}

// mergeKey identifies the result of merging a part over an earlier result.
type mergeKey struct {
	below *merged
	above *part
	bare  bool
	group string // the label values that the part's lookups compare
}

// merge merges one top-level key of a node's layers. With a nil node, lookups find nothing.
func (r *Resolver) merge(n *Node, layers []*layer, key string) *merged {
	var m *merged
	shared := true
	for _, ly := range layers {
		p := ly.parts[key]
		if p == nil {
			continue
		}
		// A result for only one node is not cached: it may have an item for every node of the fleet.
		shared = shared && ly.scope != scopeNode && (n == nil || !slices.ContainsFunc(p.queries, (*query).perNode))
		if below := m; shared {
			m, _ = r.merges.Get(mergeKey{below, p, n == nil, groupOf(n, p)}, func() (*merged, error) { return r.overlay(n, below, p), nil })
		} else {
			m = r.overlay(n, below, p)
		}
	}
	if m == nil {
		return &merged{}
	}
	return m
}

// mergeBare merges without lookups, which is how one node sees another's data.
func (r *Resolver) mergeBare(layers []*layer, key string) *merged { return r.merge(nil, layers, key) }

func groupOf(n *Node, p *part) string {
	if n == nil {
		return ""
	}
	var group strings.Builder
	for _, q := range p.queries {
		group.WriteString(q.group(n))
	}
	return group.String()
}

func (r *Resolver) overlay(n *Node, below *merged, p *part) *merged {
	var m merged
	if below != nil {
		m = merged{below.value, slices.Clip(below.problems), slices.Clip(below.failed), slices.Clip(below.contributors)}
	}
	if p.contributor == "" {
		m.problems = append(m.problems, emptyListsOverItems(m.value, p.value)...)
	} else {
		m.contributors = append(m.contributors, p)
	}
	above := r.expand(n, p, &m)
	m.problems = append(m.problems, m.contributors.dropped(m.value, above)...)
	var err error
	if m.value, err = yamltree.Merge(m.value, above); err != nil {
		m.problems = append(m.problems, err)
	}
	return &m
}

// emptyListsOverItems refuses a written [] over a list that has items. Lists concatenate, so it
// would keep all that it seems to take away.
func emptyListsOverItems(below, above *yamltree.Value) (errs []error) {
	switch {
	case below == nil:
	case above.Kind == yamltree.List && above.Tag == "" && len(above.Items) == 0 && len(below.Items) > 0:
		return []error{problem.Errorf(above.Pos, "[] would keep the items of earlier layers, such as the one at %s", below.Items[0].Pos).
			Hint("write `!replace []` to empty the list, or remove the key to keep them")}
	case above.Kind == yamltree.List && above.Tag == yamltree.TagMerge:
		for _, item := range above.Items {
			if name, ok := item.Name(); ok && item.Kind == yamltree.Map {
				errs = append(errs, emptyListsOverItems(below.At(name), item)...)
			}
		}
	case above.Kind == yamltree.Map && above.Tag == "":
		for _, e := range above.Entries {
			if e.Value.Kind == yamltree.Map || e.Value.Kind == yamltree.List {
				errs = append(errs, emptyListsOverItems(below.Get(e.Key), e.Value)...)
			}
		}
	}
	return errs
}

// expand answers the lookups of a part for a node, and notes what goes wrong in m.
func (r *Resolver) expand(n *Node, p *part, m *merged) *yamltree.Value {
	if n == nil {
		return p.expand(unanswered)
	}
	return p.expand(func(lookup *yamltree.Value) *yamltree.Value {
		q := r.site.queries[lookup]
		a := r.answer(q, n)
		m.problems = append(m.problems, a.warnings...)
		if a.err == nil {
			return a.value
		}
		m.failed = append(m.failed, failure{lookup, a.err})
		if q.one {
			return lookup
		}
		return yamltree.NewList(lookup.Pos, []*yamltree.Value{lookup})
	})
}

func unanswered(*yamltree.Value) *yamltree.Value { return nil }
