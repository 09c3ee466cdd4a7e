package compile

import (
	"slices"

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
	if how == before || how == notify || how == reload {
		first, then = r, other
	}
	if how == reload {
		if how = reloadOn; !slices.Contains(relations(then.kind), reloadOn) {
			return problem.Errorf(pos, "%s: %s cannot be reloaded", reload, then.id).Hint("only a service can; use notify")
		}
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
