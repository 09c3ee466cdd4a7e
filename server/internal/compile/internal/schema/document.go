package schema

import "suil.dev/suil/server/internal/site/yamltree"

// document converts a schema to JSON. As in the data, text is read as the type that its place
// calls for: `maximum: 1.50` is a number, and `required: [80]` names a key.
func document(v *yamltree.Value) any {
	switch {
	case v.Is(yamltree.List):
		return jsonList(v, document)
	case !v.Is(yamltree.Map):
		return literal(v, "boolean")
	}
	m := map[string]any{}
	for _, e := range v.Entries {
		switch e.Key {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			m[e.Key] = jsonMap(e.Value, document)
		case "dependentRequired":
			m[e.Key] = jsonMap(e.Value, func(names *yamltree.Value) any { return literal(names, "string") })
		case "enum", "const", "default", "examples":
			m[e.Key] = literal(e.Value, declaredTypes(v)...)
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
			"minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
			m[e.Key] = literal(e.Value, "number")
		case "required", "pattern", "format", "title", "description", "$comment":
			m[e.Key] = literal(e.Value, "string")
		case "type":
			if m[e.Key] = typeName(e.Value); e.Value.Is(yamltree.List) {
				m[e.Key] = jsonList(e.Value, typeName)
			}
		default:
			m[e.Key] = document(e.Value)
		}
	}
	return m
}

// typeName reads a type, of which one is spelled like YAML's null.
func typeName(v *yamltree.Value) any {
	if v.IsNull() {
		return "null"
	}
	return literal(v)
}

func declaredTypes(schema *yamltree.Value) (types []string) {
	for _, t := range schema.Get("type").AsList() {
		types = append(types, t.Text)
	}
	return types
}

// literal converts a value that is not a schema. A scalar, also in a list, takes one of types if it can.
func literal(v *yamltree.Value, types ...string) any {
	switch {
	case v.Is(yamltree.Map):
		return jsonMap(v, func(member *yamltree.Value) any { return literal(member) })
	case v.Is(yamltree.List):
		return jsonList(v, func(item *yamltree.Value) any { return literal(item, types...) })
	}
	if typed, err := (rules{{types: types}}).scalar(v); err == nil {
		return plain(typed)
	}
	return plain(guess(v))
}

func jsonList(v *yamltree.Value, convert func(*yamltree.Value) any) []any {
	list := make([]any, len(v.Items))
	for i, item := range v.Items {
		list[i] = convert(item)
	}
	return list
}

// jsonMap converts each value of a map. Anything else is left for the library to refuse.
func jsonMap(v *yamltree.Value, convert func(*yamltree.Value) any) any {
	if !v.Is(yamltree.Map) {
		return literal(v)
	}
	m := make(map[string]any, len(v.Entries))
	for _, e := range v.Entries {
		m[e.Key] = convert(e.Value)
	}
	return m
}
