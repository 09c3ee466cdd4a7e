package inventory

import (
	"cmp"
	"slices"

	"suil.dev/suil/server/internal/site/yamltree"
)

// share moves the values that hosts have in common into their groups, where Ansible has not said which
// group they are from. Any choice is right, since a node's own file makes up for what its groups get wrong.
func (f *fleet) share() {
	largestFirst := slices.Clone(f.groups)
	slices.SortStableFunc(largestFirst, func(a, b *group) int { return cmp.Compare(len(b.members), len(a.members)) })
	for _, g := range largestFirst {
		g.adopt(func(v *yamltree.Value, holders int) bool {
			return holders == len(g.members) && (!f.declared || hasSecret(v))
		})
	}
	// A secret is never put in the layers of a node that is not to have it.
	for _, g := range largestFirst {
		g.adopt(func(v *yamltree.Value, holders int) bool {
			return 2*holders > len(g.members) && !f.declared && !hasSecret(v)
		})
	}
	unused := func(g *group) bool { return g.implicit() && len(g.values) == 0 }
	f.groups = slices.DeleteFunc(f.groups, unused)
	for _, n := range f.nodes {
		n.groups = slices.DeleteFunc(n.groups, unused)
	}
}

// adopt gives a group the values that suit it, of those that several members hold and do not inherit yet.
// It looks only at the keys that every member has.
func (g *group) adopt(suits func(v *yamltree.Value, holders int) bool) {
	for key := range g.members[0].values {
		if g.values[key] != nil || slices.ContainsFunc(g.members, func(n *node) bool { return n.values[key] == nil }) {
			continue
		}
		common, holders := g.majority(key), 0
		for _, n := range g.members {
			if yamltree.Equal(n.values[key], common) && !yamltree.Equal(inherited(n.groups, key), common) {
				holders++
			}
		}
		if holders > 1 && suits(common, holders) {
			g.values[key] = common
		}
	}
}

// majority returns the value that more than half of the members have, if there is one, by Boyer and Moore's vote.
func (g *group) majority(key slot) (candidate *yamltree.Value) {
	lead := 0
	for _, n := range g.members {
		switch {
		case lead == 0:
			candidate, lead = n.values[key], 1
		case yamltree.Equal(n.values[key], candidate):
			lead++
		default:
			lead--
		}
	}
	return candidate
}

// inherited returns the value that the last of some groups to have a key gives it, or nil.
func inherited(groups []*group, key slot) *yamltree.Value {
	for _, g := range slices.Backward(groups) {
		if v := g.values[key]; v != nil {
			return v
		}
	}
	return nil
}

func hasSecret(v *yamltree.Value) (found bool) {
	v.Walk(func(part *yamltree.Value) { found = found || part.Kind == yamltree.Secret })
	return found
}
