package site

import (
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
		ly := &layer{scope: scopeNode, parts: map[string]*part{c.To: {name: c.To, value: wrapLists(c.Value, m.Schema), computed: true}}}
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
