package schema

import (
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

var keywords = strings.Fields(`$comment $defs $id $ref $schema additionalProperties allOf anyOf const contains
	contentEncoding contentMediaType contentSchema default definitions dependentRequired dependentSchemas deprecated
	description else emptyIsObject enum examples exclusiveMaximum exclusiveMinimum format if items maxContains maxItems maxLength
	maxProperties maximum minContains minItems minLength minProperties minimum multipleOf not oneOf pattern
	patternProperties prefixItems properties propertyNames readOnly required standsAloneWith then title type uniqueItems writeOnly`)

const usePointer = `put the subschema under "$defs", and refer to it with $ref: "#/$defs/name"`

// insteadOfKeyword says what to write for the keywords of JSON Schema that Suil lacks.
var insteadOfKeyword = map[string]string{
	"$anchor": usePointer, "$dynamicAnchor": usePointer, "$dynamicRef": usePointer,
	"$recursiveAnchor": usePointer, "$recursiveRef": usePointer,
	"$vocabulary":           "remove it",
	"additionalItems":       `use "prefixItems" for the first items, and "items" for the rest`,
	"unevaluatedItems":      `use "items", which applies to the items after "prefixItems"`,
	"unevaluatedProperties": `an object already refuses keys that it does not describe; "additionalProperties" allows them`,
	"dependencies":          `use "dependentRequired" or "dependentSchemas"`,
}

// checkKeywords refuses what JSON Schema would ignore, such as the typo `requierd`, and what Suil lacks.
func (b *builder) checkKeywords(source *yamltree.Value) {
	for _, e := range source.Fields() {
		b.problems.Add(checkKeyword(e, source == b.doc))
	}
}

func checkKeyword(e yamltree.Entry, atTop bool) error {
	text, _ := e.Value.AsText()
	switch {
	case insteadOfKeyword[e.Key] != "":
		return problem.Errorf(e.Pos, "config: the schema keyword %q is not supported", e.Key).Hint("%s", insteadOfKeyword[e.Key])
	case e.Key == "$id" && !atTop:
		return problem.Errorf(e.Pos, `config: "$id" is supported only at the top of the schema`).Hint(usePointer)
	case e.Key == "$ref" && text != "#" && !strings.HasPrefix(text, "#/"):
		return problem.Errorf(e.Value.Pos, "config: %s", onlyLocalRefs)
	case e.Key == "format" && !slices.Contains(formats, text) && !strings.HasPrefix(text, "x-"):
		return problem.Errorf(e.Value.Pos, "config: unknown format %q", text).
			Hint(`check the value with "pattern", or use one of %s`, strings.Join(formats, ", ")).Suggest(text, formats)
	case slices.Contains(keywords, e.Key), strings.HasPrefix(e.Key, "x-"):
		return nil
	}
	err := problem.Errorf(e.Pos, "config: unknown schema keyword %q", e.Key)
	if atTop && e.Value.Get("type").Is(yamltree.Scalar) {
		return err.Hint(`the keys of the config go under "properties"`)
	}
	return err.Hint(`a keyword of your own must start with "x-"`).Suggest(e.Key, keywords)
}
