package site

import (
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Contributed is config that one module of a node gives to another. It merges just above that
// one's defaults, and a node that lacks that module ignores it.
type Contributed struct {
	From, To string
	// Value holds no tag and no lookup.
	Value *yamltree.Value
	// Shared says that it holds no secret, and that other nodes probably have the same.
	Shared bool
}

// contributedKey identifies a [Contributed] by its content.
type contributedKey struct {
	pos         problem.Pos
	to, encoded string
}

// contributedLayers returns a layer for each contribution. Nodes get the very same layer for
// one that is shared, so they still share the result of merging what is above it.
func (r *Resolver) contributedLayers(contributed []Contributed) (layers []*layer) {
	for _, c := range contributed {
		m := r.site.modules[c.To]
		if m == nil {
			continue
		}
		ly := &layer{scope: scopeNode, parts: map[string]*part{c.To: {name: c.To, value: wrapLists(c.Value, m.Schema), contributor: c.From}}}
		if c.Shared {
			if encoded, err := proto.Marshal(c.Value.Proto(nil)); err == nil {
				ly.scope = scopeShared
				ly, _ = r.contributed.Get(contributedKey{c.Value.Pos, c.To, string(encoded)}, func() (*layer, error) { return ly, nil })
			}
		}
		layers = append(layers, ly)
	}
	return layers
}

// contributors are the contributed parts of a merge. All values of one have its position.
type contributors []*part

// dropped warns of each contribution that a !replace takes away without naming it. Whoever
// wrote the tag may never have seen the module, whose port would close.
func (cs contributors) dropped(below, above *yamltree.Value) (warnings []error) {
	switch {
	case len(cs) == 0 || below == nil || above == nil:
	case above.Tag == yamltree.TagReplace:
		cs.eachLost(below, above, func(what, from string) {
			warnings = append(warnings, problem.Warnf(above.Pos, "!replace drops %s, which %s contributes", what, from).
				Hint("to keep it, take !replace away; to drop it on purpose, name it inside the new value with !delete"))
		})
	case above.Tag == "":
		for _, e := range above.Fields() {
			warnings = append(warnings, cs.dropped(below.Get(e.Key), e.Value)...)
		}
	}
	return warnings
}

// eachLost calls lost for each contributed item or key of old that its replacement does not mention.
func (cs contributors) eachLost(old, replacement *yamltree.Value, lost func(what, from string)) {
	if replacement != nil && replacement.Tag == yamltree.TagDelete {
		return
	}
	for _, e := range old.Entries {
		single := e.Value.Is(yamltree.Scalar) || e.Value.Is(yamltree.Secret)
		if from := cs.of(e.Value); single && from != "" && replacement.Get(e.Key) == nil {
			lost(strconv.Quote(e.Key), from)
		}
		cs.eachLost(e.Value, replacement.Get(e.Key), lost)
	}
	for _, item := range old.Items {
		name, named := item.Name()
		namesake := func(v *yamltree.Value) bool {
			other, ok := v.Name()
			return ok && other == name
		}
		switch from := cs.of(item); {
		case from == "":
		case !named:
			lost("an item", from)
		case !slices.ContainsFunc(replacement.AsList(), namesake):
			lost(strconv.Quote(name), from)
		}
	}
}

// of returns the module that contributed a value, or "".
func (cs contributors) of(v *yamltree.Value) string {
	for _, p := range cs {
		if p.value.Pos == v.Pos {
			return p.contributor
		}
	}
	return ""
}
