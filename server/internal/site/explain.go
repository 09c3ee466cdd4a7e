package site

import (
	"cmp"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Contribution is what one layer said about a value.
type Contribution struct {
	Pos problem.Pos
	// Tag is the tag on the value, or else on the nearest one around it.
	Tag string
	// Value has its lookups answered. It is nil if the layer only removed the value.
	Value *yamltree.Value
	// Effective is false if higher layers overrode all of it.
	Effective bool
}

// Explain lists the layers that touch the value at a dotted path of a node's
// data, lowest first.
func (r *Resolver) Explain(n *Node, os *suilv1.OperatingSystem, key string, contributed ...Contributed) ([]Contribution, error) {
	explain, err := r.Explainer(n, os, contributed...)
	if err != nil {
		return nil, err
	}
	return explain(key), nil
}

// Explainer returns [Resolver.Explain] for many keys of one node, whose data it merges only once.
func (r *Resolver) Explainer(n *Node, os *suilv1.OperatingSystem, contributed ...Contributed) (func(key string) []Contribution, error) {
	config, err := r.Resolve(n, os, contributed...)
	if err != nil {
		return nil, err
	}
	layers := r.site.stack(n, os, r.contributedLayers(contributed)...)
	return func(key string) []Contribution { return r.explain(n, layers, config, key) }, nil
}

func (r *Resolver) explain(n *Node, layers []*layer, config *Config, key string) []Contribution {
	root, path, _ := strings.Cut(key, ".")
	switch {
	case r.site.isIdentity(root):
		layers = r.site.ownLayers(n)
	case r.site.modules[root] != nil && !slices.Contains(n.Modules, root):
		return nil
	}

	var trail []Contribution
	for i := range layers {
		if c, ok := r.contribution(n, layers[:i+1], root, path); ok {
			trail = append(trail, c)
		}
	}
	final := config.Data.At(key)
	if len(trail) == 0 && !final.IsNull() {
		// The path has a list index, which points to a different item in each layer.
		return []Contribution{{Pos: final.Pos, Value: final, Effective: true}}
	}
	markEffective(trail, final)
	return trail
}

// contribution returns what the last of the layers says about a path under root.
func (r *Resolver) contribution(n *Node, layers []*layer, root, path string) (Contribution, bool) {
	p := layers[len(layers)-1].parts[root]
	if p == nil {
		return Contribution{}, false
	}
	written := p.value.Trail(path, false)
	c := Contribution{Pos: written.Values[len(written.Values)-1].Pos}
	for _, v := range written.Values {
		if v.Kind == yamltree.Lookup {
			c.Tag, c.Pos = "!LOOKUP", v.Pos
			break
		}
		c.Tag = cmp.Or(string(v.Tag), c.Tag)
	}
	if said := r.expand(n, p, &merged{}).Trail(path, false); said.Complete {
		c.Value = said.Values[len(said.Values)-1].WithTag("").Expand(unanswered)
		return c, true
	}
	holds := func(layers []*layer) bool { return r.merge(n, layers, root).value.Trail(path, false).Complete }
	return c, holds(layers[:len(layers)-1]) && !holds(layers)
}

// markEffective marks the contributions that affect the final value: those with a part still
// in it, and the removals that no higher layer undid.
func markEffective(trail []Contribution, final *yamltree.Value) {
	survivors := map[problem.Pos]bool{}
	final.Walk(func(v *yamltree.Value) { survivors[v.Pos] = true })
	overridden := final.Is(yamltree.Scalar) || final.Is(yamltree.Secret)
	for i := len(trail) - 1; i >= 0; i-- {
		c := &trail[i]
		c.Value.Walk(func(v *yamltree.Value) {
			c.Effective = c.Effective || survivors[v.Pos] && len(v.Items)+len(v.Entries) == 0
		})
		if c.Tag == string(yamltree.TagDelete) || c.Tag == string(yamltree.TagReplace) || c.Value == nil {
			c.Effective = c.Effective || !overridden
			overridden = overridden || c.Tag == string(yamltree.TagReplace) || c.Value.IsNull()
		}
	}
}
