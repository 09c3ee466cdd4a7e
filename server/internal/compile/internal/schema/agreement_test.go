package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// anySchema draws a schema as JSON. Each @ in a keyword stands for a subschema.
func anySchema(t *rapid.T, depth int) string {
	keywords := []string{`"type": "integer"`, `"type": "string"`, `"type": "array"`, `"type": ["number", "string", "null"]`, `"enum": ["a", 2.5]`,
		`"minimum": 2`, `"required": ["a"]`, `"required": ["b"]`, `"maxItems": 1`, `"additionalProperties": false`, `"$ref": "#/$defs/n"`}
	if depth > 0 {
		keywords = append(keywords, `"items": @`, `"prefixItems": [@]`, `"properties": {"a": @}`, `"properties": {"a": @, "b": @}`,
			`"additionalProperties": @`, `"anyOf": [@, @]`, `"oneOf": [@, @]`, `"allOf": [@, @]`, `"not": @`,
			`"if": @, "then": @, "else": @`, `"dependentSchemas": {"a": @}`)
	}
	chosen := rapid.SliceOfNDistinct(rapid.SampledFrom(keywords), 0, 3, func(k string) string { return strings.Fields(k)[0] }).Draw(t, "keywords")
	parts := strings.Split("{"+strings.Join(chosen, ", ")+"}", "@")
	for i := range parts[1:] {
		parts[i] += anySchema(t, depth-1)
	}
	return strings.Join(parts, "")
}

func anyData(t *rapid.T, depth int) string {
	shapes := []string{`1`, `2.5`, `"a"`, `"x"`, `true`}
	if depth > 0 {
		shapes = append(shapes, `[D]`, `[D, null]`, `{"a": D}`, `{"b": D}`, `{"a": D, "b": D}`)
	}
	shape := rapid.SampledFrom(shapes).Draw(t, "shape")
	for strings.Contains(shape, "D") {
		shape = strings.Replace(shape, "D", anyData(t, depth-1), 1)
	}
	return shape
}

func libraryCheck(t *rapid.T, schema string, data any) error {
	t.Helper()
	c := jsonschema.NewCompiler()
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	if err == nil {
		err = c.AddResource(location, doc)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c.MustCompile(location).Validate(data)
}

func TestWhatIsAcceptedMeetsTheWholeSchemaAndTheEditors(t *testing.T) {
	accepted := 0
	rapid.Check(t, func(t *rapid.T) {
		text := fmt.Sprintf(`{"properties": {"x": %s}, "$defs": {"n": {"type": ["integer", "string"]}}}`, anySchema(t, 2))
		doc, _ := yamltree.Parse("module.yaml", []byte(text))
		s, err := Compile(doc)
		if err != nil {
			t.Fatal(err)
		}
		forEditors, err := ForEditors(s, nil)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			data := `{"x": ` + anyData(t, 2) + `}`
			config, _ := yamltree.Parse("data.yaml", []byte(data))
			typed, err := NewTyper(nil).Config(s, "m", config, problem.Pos{})
			if err != nil {
				continue
			}
			accepted++
			// The values of an enum take the schema's type, as the data does.
			read, _ := json.Marshal(document(doc))
			if err := libraryCheck(t, string(read), typed.json); err != nil {
				t.Fatalf("%s was accepted by %s: %v", data, text, err)
			}
			var written any
			if err := json.Unmarshal([]byte(data), &written); err != nil {
				t.Fatal(err)
			}
			if err := libraryCheck(t, string(forEditors), written); err != nil {
				t.Fatalf("an editor refuses %s, which %s accepts: %v", data, text, err)
			}
		}
	})
	if accepted < 100 {
		t.Errorf("only %d cases were accepted", accepted)
	}
}
