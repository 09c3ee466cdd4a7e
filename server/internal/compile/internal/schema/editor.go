package schema

import (
	"encoding/json"
	"math/big"
	"slices"

	"suil.dev/suil/server/internal/site/yamltree"
)

// maxEditorNodes bounds the editor's form of one schema, in which each $ref is written out.
const maxEditorNodes = 20_000

// editorNode is a JSON Schema for what one layer may say of a value, as an editor's YAML
// parser reads it. The zero value allows anything.
type editorNode struct {
	Dialect     string                 `json:"$schema,omitempty"`
	Description string                 `json:"description,omitempty"`
	Ref         string                 `json:"$ref,omitempty"`
	AnyOf       []*editorNode          `json:"anyOf,omitempty"`
	Type        []string               `json:"type,omitempty"`
	Enum        []any                  `json:"enum,omitempty"`
	Default     any                    `json:"default,omitempty"`
	Pattern     string                 `json:"pattern,omitempty"`
	Minimum     *float64               `json:"minimum,omitempty"`
	Maximum     *float64               `json:"maximum,omitempty"`
	Items       *editorNode            `json:"items,omitempty"`
	Required    []string               `json:"required,omitempty"`
	Properties  map[string]*editorNode `json:"properties,omitempty"`
	Patterns    map[string]*editorNode `json:"patternProperties,omitempty"`
	// Others is an *editorNode, or false.
	Others      any                    `json:"additionalProperties,omitempty"`
	Definitions map[string]*editorNode `json:"definitions,omitempty"`
}

// ForEditors returns a JSON Schema for data files, which have the reserved keys and one for each
// module. It takes what Suil takes of one layer: so no key is required, a single value counts
// as a list, and a secret, a lookup or nothing may stand for any value.
func ForEditors(reserved *Schema, modules map[string]*Schema) ([]byte, error) {
	root := reserved.forEditors()
	for name, s := range modules {
		if root.Properties[name] == nil {
			root.Properties[name] = orIndirect(s.forEditors())
		}
	}
	root.Dialect, root.Type = "http://json-schema.org/draft-07/schema#", []string{"object", "null"}
	root.Definitions = map[string]*editorNode{"indirect": {AnyOf: []*editorNode{
		{Type: []string{"null"}},
		{Type: []string{"string"}, Pattern: `^\s*(!?ENC\[|YWdlLWVuY3J5cHRpb24)`},
		{Type: []string{"object"}, Required: []string{"field"}},
	}}}
	return json.MarshalIndent(root, "", "  ")
}

func (s *Schema) forEditors() *editorNode { return new(editor).node(rules{}.with(s.root)) }

type editor struct {
	nodes int
	// open holds the rules of the values around the current one. If they come again, the schema is recursive.
	open []string
}

func orIndirect(n *editorNode) *editorNode {
	outer := &editorNode{Description: n.Description, Default: n.Default, AnyOf: []*editorNode{n, {Ref: "#/definitions/indirect"}}}
	n.Description, n.Default = "", nil
	return outer
}

func (e *editor) node(rs rules) *editorNode {
	if e.nodes++; e.nodes > maxEditorNodes || slices.Contains(e.open, rs.identity()) {
		return &editorNode{}
	}
	e.open = append(e.open, rs.identity())
	defer func() { e.open = e.open[:len(e.open)-1] }()

	var forms []*editorNode
	if choices := rs.choices(); choices != nil {
		for _, choice := range choices {
			forms = append(forms, e.node(rs.with(choice)))
		}
	} else {
		forms = e.forms(rs)
	}
	n := &editorNode{AnyOf: forms}
	if len(forms) == 1 {
		n = forms[0]
	}
	if n.Description = rs.description(); rs.fallback() != nil {
		n.Default = literal(rs.fallback())
	}
	return n
}

// forms returns a node for each way to write the value.
func (e *editor) forms(rs rules) (forms []*editorNode) {
	types := rs.types()
	shapesList := func(r *rule) bool { return r.items != nil || r.prefix != nil || slices.Contains(r.types, "array") }
	if rs.allow("array") && slices.ContainsFunc(rs.dormant(), shapesList) {
		return []*editorNode{{}}
	}
	if rs.allow("object") {
		forms = append(forms, e.object(rs))
	}
	if types == nil || slices.ContainsFunc(types, isScalar) {
		forms = append(forms, rs.scalarForm())
	}
	if rs.allow("array") {
		item := &editorNode{}
		if !slices.ContainsFunc(rs, func(r *rule) bool { return r.prefix != nil }) {
			item = e.node(rs.item(0))
		}
		if len(forms) == 0 {
			forms = append(forms, item)
		}
		forms = append(forms, &editorNode{Type: []string{"array"}, Items: orIndirect(new(*item))})
	}
	return forms
}

func (e *editor) object(rs rules) *editorNode {
	n := &editorNode{Type: []string{"object"}, Properties: map[string]*editorNode{}, Patterns: map[string]*editorNode{}, Others: false}
	for _, name := range rs.names() {
		if child, allowed := rs.key(name); allowed {
			n.Properties[name] = orIndirect(e.node(child))
		}
	}
	var others rules
	for _, r := range rs {
		others = others.with(r.additional)
		for _, p := range r.patterns {
			n.Patterns[p.pattern.String()] = orIndirect(e.node(rules{}.with(p.rule)))
		}
	}
	if others != nil || !rs.closed() {
		n.Others = orIndirect(e.node(others))
	}
	loosen(n, rs)
	return n
}

// loosen makes room in an object for what the branches of its conditions describe. An editor sees
// one layer, so it cannot tell which branch applies.
func loosen(n *editorNode, rs rules) {
	dormant := rs.dormant()
	opensOthers := slices.ContainsFunc(dormant, func(r *rule) bool { return r.additional != nil || r.patterns != nil })
	if opensOthers {
		n.Others, n.Patterns = &editorNode{}, nil
	}
	for _, name := range slices.Concat(rs.names(), dormant.names()) {
		child, _ := rs.key(name)
		if !child.allow("object") && !child.allow("array") {
			continue // A branch can only narrow a single value.
		}
		described := opensOthers
		for _, r := range dormant {
			for _, p := range r.properties {
				if p.name == name {
					child, described = child.with(p.rule), true
				}
			}
		}
		if described {
			n.Properties[name] = &editorNode{Description: child.description()}
		}
	}
}

// scalarForm allows for an editor that sees `8` as a number and `yes` as text, whatever the schema says.
func (rs rules) scalarForm() *editorNode {
	n := &editorNode{Type: []string{"string", "number", "boolean"}}
	switch {
	case rs.allow("string"):
	case !rs.allow("boolean"):
		n.Type, n.Pattern = []string{"string", "number"}, `^\s*[-+]?[0-9.]`
	case !rs.allow("integer"):
		n.Type, n.Pattern = []string{"string", "boolean"}, `^([Yy][Ee][Ss]|[Nn][Oo]|[Oo][Nn]|[Oo][Ff][Ff]|[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$`
	}
	for _, r := range rs {
		if r.own == nil || r.mode {
			continue
		}
		if r.own.Pattern != nil && slices.Equal(rs.types(), []string{"string"}) {
			n.Pattern = r.own.Pattern.String()
		}
		if !rs.allow("string") {
			n.Minimum, n.Maximum = bound(r.own.Minimum, n.Minimum), bound(r.own.Maximum, n.Maximum)
		}
		if r.own.Enum != nil {
			n.Enum = spellings(r.own.Enum.Values)
		}
	}
	return n
}

func bound(limit *big.Rat, otherwise *float64) *float64 {
	if limit == nil {
		return otherwise
	}
	f, _ := limit.Float64()
	return &f
}

// spellings adds to an enum's values what an editor may read them as.
func spellings(values []any) []any {
	all := slices.Clone(values)
	for _, v := range values {
		var others []any
		switch v := v.(type) {
		case string:
			others = []any{plain(guess(&yamltree.Value{Kind: yamltree.Scalar, Text: v}))}
		case bool:
			others = map[bool][]any{true: {"yes", "on"}, false: {"no", "off"}}[v]
		}
		for _, other := range others {
			if !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all
}
