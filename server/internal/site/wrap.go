package site

import (
	"cmp"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/site/yamltree"
)

// maxRefs bounds a chain of $ref, which may be a cycle.
const maxRefs = 16

// wrapLists turns `install: vim` into `install: [vim]` wherever the JSON Schema wants a list.
// It runs before merging, so that both forms add to the layers below.
func wrapLists(v, schema *yamltree.Value) *yamltree.Value { return wrapper{schema}.wrap(v, schema) }

type wrapper struct{ root *yamltree.Value }

func (w wrapper) wrap(v, schema *yamltree.Value) *yamltree.Value {
	schema = w.deref(schema)
	if v.IsNull() || !schema.Is(yamltree.Map) {
		return v
	}
	if v.Kind != yamltree.List && wantsList(schema) && (v.Kind != yamltree.Lookup || v.Get("one") != nil) {
		v = yamltree.NewList(v.Pos, []*yamltree.Value{v.WithTag("")}).WithTag(v.Tag)
	}
	switch v.Kind {
	case yamltree.List:
		items := slices.Clone(v.Items)
		for i, item := range items {
			items[i] = w.wrap(item, schema.Get("items"))
		}
		return yamltree.NewList(v.Pos, items).WithTag(v.Tag)
	case yamltree.Map:
		entries := slices.Clone(v.Entries)
		for i, e := range entries {
			entries[i].Value = w.wrap(e.Value, cmp.Or(schema.Get("properties").Get(e.Key), schema.Get("additionalProperties")))
		}
		return yamltree.NewMap(v.Pos, entries).WithTag(v.Tag)
	}
	return v
}

func (w wrapper) deref(schema *yamltree.Value) *yamltree.Value {
	for range maxRefs {
		ref, err := schema.Get("$ref").AsText()
		pointer, local := strings.CutPrefix(ref, "#")
		if err != nil || !local {
			break
		}
		schema = w.root
		for _, step := range strings.Split(pointer, "/")[1:] {
			schema = schema.Get(step)
		}
	}
	return schema
}

func wantsList(schema *yamltree.Value) bool {
	types := slices.DeleteFunc(slices.Clone(schema.Get("type").AsList()), func(t *yamltree.Value) bool {
		return t.IsNull() || t.Text == "null"
	})
	return len(types) == 1 && types[0].Text == "array"
}
