package compile

import (
	"context"

	suilv1 "suil.dev/suil/gen/suil/v1"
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
