package compile

import (
	"context"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/resource/catalog"
	"suil.dev/suil/server/internal/site/yamltree"
)

// largeMap is the most entries that a map may have to be explained entry by entry. A lookup can have one for each node.
const largeMap = 500

// ExplainConfig is [Compiler.Config] as a list of values, each with the layers that set it.
func (c *Compiler) ExplainConfig(ctx context.Context, t Target) (*suilv1.ExplainConfigResponse, error) {
	b, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, err
	}
	config, err := b.shownConfig()
	if err != nil {
		return nil, err
	}
	explain, err := c.offline.Explainer(b.node, b.facts.all.GetOs(), b.contributed...)
	if err != nil {
		return nil, err
	}
	values := flatten("", config)
	for _, v := range values {
		for _, said := range explain(v.GetKey()) {
			v.Contributions = append(v.Contributions, &suilv1.Contribution{Position: said.Pos.Proto(), Tag: said.Tag, Effective: said.Effective})
		}
	}
	return &suilv1.ExplainConfigResponse{Values: values, Problems: b.warnings()}, nil
}

func flatten(prefix string, m *suilv1.ValueMap) (values []*suilv1.ExplainedValue) {
	for _, e := range m.GetEntries() {
		key, inner := prefix+e.GetKey(), e.GetValue().GetMapValue()
		if size := len(inner.GetEntries()); 0 < size && size <= largeMap {
			values = append(values, flatten(key+".", inner)...)
		} else {
			values = append(values, &suilv1.ExplainedValue{Key: key, Value: e.GetValue()})
		}
	}
	return values
}

// Explain tells which layers touched the value at a dotted path. It works even if the schema
// refuses the value, since that is when users need it most.
func (c *Compiler) Explain(ctx context.Context, t Target, key string) (*suilv1.ExplainKeyResponse, error) {
	b, err := c.begin(ctx, t, true)
	if err != nil {
		return nil, err
	}
	if err := b.problems.Err(); err != nil && b.mayLackContributions(key) {
		return nil, err
	}
	trail, err := c.offline.Explain(b.node, b.facts.all.GetOs(), key, b.contributed...)
	if err != nil {
		return nil, err
	}
	final, fallback := b.final(key)
	explained := &suilv1.ExplainKeyResponse{Value: final}
	for _, said := range trail {
		explained.Contributions = append(explained.Contributions, &suilv1.Contribution{
			Position: said.Pos.Proto(), Tag: said.Tag, Value: said.Value.Proto(b.vault.digest), Effective: said.Effective,
		})
	}
	if fallback != nil {
		explained.Contributions = slices.Insert(explained.Contributions, 0, fallback)
	}
	return explained, nil
}

// mayLackContributions reports whether a dotted path is in the config of one module, and the
// contributes of another could not be evaluated.
func (b *build) mayLackContributions(key string) bool {
	top, _, _ := strings.Cut(key, ".")
	m := b.language.library.Get(top)
	return b.lacksContributions && m != nil && !b.hasFailed(m)
}

// final returns the value at a dotted path. If only a schema's default sets it, final also
// returns that default as a contribution.
func (b *build) final(key string) (*suilv1.Value, *suilv1.Contribution) {
	top, rest, _ := strings.Cut(key, ".")
	written := b.data.At(key)
	var final *suilv1.Value
	if typed, err := b.shown(top); err == nil && slices.Contains(b.data.Keys(), top) {
		final = valueAt(typed, rest)
	}
	switch m := b.language.library.Get(top); {
	case final == nil && !written.IsNull():
		return written.Proto(b.vault.digest), nil
	case final != nil && written.IsNull() && m != nil:
		s, _ := m.ConfigSchema() // it has just typed the value
		return final, &suilv1.Contribution{Position: s.DefaultPos(rest).Proto(), Value: final, Effective: true}
	}
	return final, nil
}

// valueAt is [yamltree.Value.At] for a typed value. It looks the path up in a
// yamltree copy, and returns the original of what it finds there.
func valueAt(v *suilv1.Value, path string) *suilv1.Value {
	originals := map[*yamltree.Value]*suilv1.Value{}
	found := mirror(v, originals).At(path)
	return originals[found]
}

func mirror(v *suilv1.Value, originals map[*yamltree.Value]*suilv1.Value) *yamltree.Value {
	m := &yamltree.Value{}
	for _, item := range v.GetListValue().GetItems() {
		m.Kind, m.Items = yamltree.List, append(m.Items, mirror(item, originals))
	}
	for _, e := range v.GetMapValue().GetEntries() {
		m.Kind, m.Entries = yamltree.Map, append(m.Entries, yamltree.Entry{Key: e.GetKey(), Value: mirror(e.GetValue(), originals)})
	}
	if m.Kind == yamltree.Null {
		m.Kind, m.Text = yamltree.Scalar, catalog.Format(v)
	}
	originals[m] = v
	return m
}
