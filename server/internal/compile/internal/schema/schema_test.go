package schema_test

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/schema"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// typed types `x: data` by a schema with that one property.
func typed(t *testing.T, property, data string) (string, error) {
	t.Helper()
	doc, err := yamltree.Parse("module.yaml", []byte("properties:\n  x: "+property+"\n$defs: {port: {type: integer, default: 80}, either: {type: [integer, string]}}"))
	if err != nil {
		t.Fatal(err)
	}
	config, err := yamltree.Parse("data.yaml", []byte("x: "+data))
	if err != nil {
		t.Fatal(err)
	}
	s, err := schema.Compile(doc)
	if err != nil {
		return "", err
	}
	v, err := schema.NewTyper(nil).Config(s, "m", config, problem.Pos{})
	if err != nil {
		return "", err
	}
	x, _, err := v.Value.(*starlark.Dict).Get(starlark.String("x"))
	return x.String(), err
}

func TestTypesComeFromTheSchemaAndTheTextAsWritten(t *testing.T) {
	for _, c := range []struct{ schema, data, want string }{
		{"{type: array, items: {type: string}}", "[no, 1.10, 007, true, 0o644]", `["no", "1.10", "007", "true", "0o644"]`},
		{"{type: array, items: {type: boolean}}", "[yes, ON, True, off, 'No']", "[True, True, True, False, False]"},
		{"{type: array, items: {type: integer}}", "[80, '80', 080]", "[80, 80, 80]"},
		{"{type: array, items: {type: number}}", "[1, 1.50]", "[1, 1.5]"},
		{"{type: array, items: {type: string, format: mode}}", "[644, 0644, 0o644, '644', 2755]", `["0644", "0644", "0644", "0644", "2755"]`},
		{"{}", "[80, true, no, 1.10, 0644, 1.5, {a: }]", `[80, True, "no", "1.10", "0644", 1.5, {"a": None}]`},
		{"{type: array, items: {type: [string, integer, boolean]}}", "[80, '80', yes, 'yes', 007]", `[80, "80", True, "yes", "007"]`},
		{"{type: array, items: {type: integer}}", "22", "[22]"},
		{"{type: array, items: {properties: {a: {type: string}}}}", "{a: 1}", `[{"a": "1"}]`},
		{"{type: [string, array]}", "a", `"a"`},
		{"{type: array, items: {anyOf: [{type: string}, {type: integer}]}}", "[1, a]", `[1, "a"]`},
		{"{oneOf: [{type: array}, {type: string}, {type: object, properties: {a: {type: boolean}}}]}", "{a: on}", `{"a": True}`},
		{"{oneOf: [{type: array}, {type: string}]}", "a", `"a"`},
		{"{type: string, enum: [no, 8, 1.10]}", "8", `"8"`},
		{"{type: number, minimum: 0.00001, maximum: 1.50, multipleOf: 0.10}", "0.3", "0.3"},
		{"{type: integer, minimum: 1e3, maximum: 0xFFFF}", "1000", "1000"},
		{"{type: [number, null], enum: [1.50]}", "1.5", "1.5"},
		{"{properties: {80: {}, default: {maximum: 1.50}}, required: [80], additionalProperties: no}", "{80: a}", `{"80": "a", "default": None}`},
		{"{type: string, contentEncoding: base64, format: x-own}\n$id: https://example.com/m", "a", `"a"`},
		{`{patternProperties: {'^\u0041\\u$': {type: string}}}`, `{A\u: 1}`, `{"A\\u": "1"}`},
		{"{format: idn-email}", "zoë@bücher.example", `"zoë@bücher.example"`},
		{"{type: string}", "", "None"},
		{"{additionalProperties: {type: object}}", "{a: }", "{}"},
		{"{additionalProperties: {type: object, emptyIsObject: true, properties: {n: {default: 1}}}}", "{a: }", `{"a": {"n": 1}}`},
		{"{type: string, default: 1.10}", "", `"1.10"`},
		{"{$ref: '#/$defs/port'}", "", "80"},
		{"{default: {}, properties: {a: {type: boolean, default: no}, b: {}}}", "", `{"a": False, "b": None}`},
		{"{type: object, additionalProperties: {type: string}}", "{z: 1, a: no}", `{"z": "1", "a": "no"}`},
		{"{patternProperties: {'^n': {type: integer}}, additionalProperties: true}", "{n: '1', s: '1'}", `{"n": 1, "s": "1"}`},
		{"{allOf: [{properties: {a: {type: string}}}, {properties: {b: {type: string}}}]}", "{a: 1, b: 2}", `{"a": "1", "b": "2"}`},
	} {
		if got, err := typed(t, c.schema, c.data); got != c.want || err != nil {
			t.Errorf("%s as %s = %s, %v; want %s", c.data, c.schema, got, err, c.want)
		}
	}
}

func TestMistakesAreNamedWithTheirPlace(t *testing.T) {
	for _, c := range []struct{ schema, data, want string }{
		{"{properties: {port: {}}}", "{prot: 1}", "data.yaml:1:5: m.x: unknown key \"prot\"\n  hint: did you mean \"port\"?"},
		{"{type: object}", "{a: 1}", `m.x: unknown key "a"`},
		{"{required: [a], properties: {a: {}}}", "{a: }", `data.yaml:1:4: m.x: "a" is required`},
		{"{type: integer}", "eighty", `data.yaml:1:4: m.x: expected a whole number, found "eighty"`},
		{"{type: integer}", "0o644", "format: mode"},
		{"{type: string}", "[a]", "m.x: expected text, found a list"},
		{"{type: array, items: {type: string}}", "[a, ~]", "expected text, found nothing"},
		{"{format: mode}", "+x", "expected a symbolic mode"},
		{"{format: mode}", "0688", "expected an octal mode"},
		{"{type: integer, maximum: 65535}", "70000", "m.x: must be at most 65535, not 70000"},
		{"{type: string, pattern: '^a$', description: Just an a.}", "b", "\"b\" does not match ^a$\n  hint: Just an a."},
		{"{type: string, format: ipv4}", "1.2.3", "not valid ipv4"},
		{"{enum: [a, b]}", "c", "must be one of 'a', 'b'"},
		{"{type: array, uniqueItems: true}", "[a, a]", "are equal"},
		{"{additionalProperties: true, propertyNames: {pattern: '^a'}}", "{b: 1}", `"b" is not allowed as a key`},
		{"{properties: {a: {}, b: {}}, oneOf: [{required: [a]}, {required: [b]}]}", "{a: 1, b: 1}", "exactly one"},
		{"{properties: {a: {}, b: {}}, if: {required: [a]}, then: {required: [b]}}", "{a: 1}", `"b" is required`},
		{"{type: array, items: {properties: {name: {}, n: {type: integer}}}}", "[{name: a, n: x}, {name: b, n: y}]", "m.x[a].n: expected a whole number, found \"x\"\ndata.yaml:1:35: m.x[b].n"},
		{"{type: integer, $ref: '#/$defs/either'}", "many", "expected a whole number"},
		{"{type: boolean, $ref: '#/$defs/port'}", "1", "contradict"},
		{"{additionalProperties: true, anyOf: [{required: [c]}], oneOf: [{required: [a]}, {required: [b]}]}", "{a: 1}", `"c" is required`},
		{"{items: {enum: [x, y]}}", "[x, null]", "data.yaml:1:8: m.x: value must be one of"},
		{"{additionalProperties: false}", "{a: 1}", `unknown key "a"`},
		{"{items: {properties: {name: {}, from: {type: array}}}}", "\n- name: db\n  from:\n  # - 192.0.2.5", "data.yaml:3:3: m.x[db].from: the list has no items"},

		{"{type: number, minimum: 2.5}", "1.5", "must be at least 2.5, not 1.5"},
		{"{type: number, exclusiveMaximum: 0.00001}", "1234567.5", "must be less than 0.00001, not 1234567.5"},
		{"{format: idn-email}", "nobody", "not valid idn-email"},
		{"{format: idn-hostname}", "a b", "not valid idn-hostname"},
		{"{format: cidr}", "a", `module.yaml:2:15: config: unknown format "cidr"`},
		{"{pattern: '^(?!-)'}", "a", "RE2 has no lookahead"},
		{"{pattern: '(?<=a)b'}", "a", "RE2 has no lookahead"},
		{"{unevaluatedItems: false}", "a", "\"unevaluatedItems\" is not supported\n  hint: use \"items\""},
		{"{$anchor: a}", "a", `"$anchor" is not supported`},
		{"{$id: 'https://example.com/a'}", "a", "only at the top"},
		{"{if: {requierd: [a]}}", "1", `did you mean "required"?`},
		{"{type: strng}", "a", "module.yaml:2:13: config.properties.x.type"},
		{"{minimun: 1}", "1", `did you mean "minimum"?`},
		{"{type: string, pattern: '('}", "a", "module.yaml:2:30"},
		{"{$ref: 'file:///schema.json'}", "a", "can only point into the same schema"},
		{"{type: array, items: {$ref: '#/properties/x'}}", "a", "nested more than 100 levels"},
	} {
		if got, err := typed(t, c.schema, c.data); err == nil || !strings.Contains(fault.Text(err), c.want) {
			t.Errorf("%s as %s = %s, %v; want an error with %q", c.data, c.schema, got, err, c.want)
		}
	}
}

func TestADefaultThatHoldsItselfIsRefused(t *testing.T) {
	_, err := typed(t, "{default: {}, properties: {left: {$ref: '#/properties/x'}, right: {$ref: '#/properties/x'}}}", "")
	if err == nil || !strings.HasPrefix(fault.Text(err), "module.yaml:2:") || !strings.Contains(fault.Text(err), "nested more than") {
		t.Errorf("got %v", err)
	}
}

func TestAnOlderDraftIsEnforcedToo(t *testing.T) {
	const draft7 = "{items: [{type: integer}]}\n$schema: http://json-schema.org/draft-07/schema#"
	if got, err := typed(t, draft7, "['1', x]"); got != `[1, "x"]` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := typed(t, draft7, "[x]"); err == nil {
		t.Errorf("got %s", got)
	}
}

func TestAConditionsBranchDescribesKeysAndDefaults(t *testing.T) {
	const tls = `{properties: {tls: {type: boolean, default: no}}, if: {properties: {tls: {const: true}}},
    then: {properties: {cert: {type: string}, port: {default: 443}}}, else: {properties: {port: {default: 80}}}}`
	const nested = `{properties: {a: {properties: {on: {type: boolean}}}}, if: {properties: {a: {properties: {on: {const: true}}}}},
    then: {properties: {a: {properties: {n: {type: string}}}}}}`
	for _, c := range []struct{ schema, data, want string }{
		{tls, "{tls: yes, cert: 1}", `{"tls": True, "cert": "1", "port": 443}`},
		{tls, "{}", `{"tls": False, "port": 80, "cert": None}`},
		{tls, "{cert: a}", `the key "cert" does not apply here`},
		{nested, "{a: {on: yes, n: 1}}", `{"a": {"on": True, "n": "1"}}`},
		{nested, "{a: {on: no, n: 1}}", `unknown key "n"`},
		{"{properties: {a: {}}, dependentSchemas: {a: {properties: {b: {default: 2}}}}}", "{a: 1}", `{"a": 1, "b": 2}`},
	} {
		if got, err := typed(t, c.schema, c.data); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s as %s = %s, %v; want %s", c.data, c.schema, got, err, c.want)
		}
	}
}

func TestAConditionOnAHiddenSecretAllowsEitherBranch(t *testing.T) {
	doc, _ := yamltree.Parse("module.yaml", []byte("{properties: {key: {}}, if: {properties: {key: {const: a}}}, else: {required: [b]}}"))
	s, err := schema.Compile(doc)
	if err != nil {
		t.Fatal(err)
	}
	hide := func(*yamltree.Value) (string, starlark.Value, error) { return "", starlark.String("digest"), nil }
	config := yamltree.NewMap(problem.Pos{}, []yamltree.Entry{{Key: "key", Value: &yamltree.Value{Kind: yamltree.Secret}}})
	if _, err := schema.NewTyper(hide).Config(s, "m", config, problem.Pos{}); err != nil {
		t.Error(err)
	}
}

func TestTheErrorIsThatOfTheClosestAlternative(t *testing.T) {
	const alternatives = "{oneOf: [{properties: {t: {const: x}}}, {properties: {t: {const: y}, v: {type: integer}}}]}"
	for data, want := range map[string]string{
		"{t: y, v: q}": "m.x.v: expected a whole number",
		"{t: x, v: 1}": `m.x: unknown key "v"`,
		"{v: q}":       "m.x.v: expected a whole number",
		"{t: z}":       "m.x.t: value must be one of 'x', 'y'",
	} {
		if _, err := typed(t, alternatives, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", data, err, want)
		}
	}
}
