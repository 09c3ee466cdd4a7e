package inventory

import (
	"path"
	"slices"

	"suil.dev/suil/server/internal/site/yamltree"
)

// layer is what one data file says.
type layer struct {
	groups []string
	values values
}

// layers returns the files of the nodes and the groups, by their paths in the site.
func (f *fleet) layers() map[string]layer {
	all := make(map[string]layer)
	for _, g := range f.groups {
		all[path.Join("data/groups", g.name+".yaml")] = g.layer()
	}
	for _, n := range f.nodes {
		all[path.Join("data/nodes", n.name+".yaml")] = n.layer()
	}
	return all
}

func (g *group) layer() layer {
	l := layer{values: make(values)}
	for key, v := range g.values {
		overrides := func(n *node) bool { return inherited(n.groups[:slices.Index(n.groups, g)], key) != nil }
		if l.values[key] = v; slices.ContainsFunc(g.members, overrides) {
			l.values[key] = replacing(v)
		}
	}
	return l
}

// layer has what a node's groups get wrong.
func (n *node) layer() layer {
	l := layer{values: make(values)}
	for key, v := range n.values {
		if below := inherited(n.groups, key); below == nil {
			l.values[key] = v
		} else if !yamltree.Equal(below, v) {
			l.values[key] = replacing(v)
		}
	}
	for _, g := range n.groups {
		l.groups = append(l.groups, g.name)
		for key := range g.values {
			if n.values[key] == nil {
				l.values[key] = &yamltree.Value{Kind: yamltree.Null, Tag: yamltree.TagDelete}
			}
		}
	}
	return l
}

// replacing returns a value that takes the place of any below it, as all of Ansible's do.
func replacing(v *yamltree.Value) *yamltree.Value {
	if v.Kind == yamltree.Scalar || v.Kind == yamltree.Secret {
		return v
	}
	return v.WithTag(yamltree.TagReplace)
}
