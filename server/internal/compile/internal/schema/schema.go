// Package schema types a module's config by the module's JSON Schema and the
// text as written, fills in defaults, and says where the config is wrong.
//
// It walks the data itself, one level at a time, and leaves the checks of each
// level to a JSON Schema library. So every error has its place in the data, and
// a large value that many nodes share is checked once.
package schema

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

const (
	location      = "suil:///config"
	onlyLocalRefs = `a $ref can only point into the same schema, as "#/$defs/name" does`
)

// Schema is a module's config schema. It is safe for concurrent use.
type Schema struct {
	root *rule
	doc  *yamltree.Value
}

// rule is one subschema. own has only the checks of this level, and the other fields its children.
type rule struct {
	own           *jsonschema.Schema
	types         []string
	mode          bool // format: mode
	exact         bool // format: exact
	emptyIsObject bool
	standsAlone   []string // standsAloneWith
	fallback      *yamltree.Value
	required      []string
	properties    []property
	patterns      []patternProperty
	additional    *rule // nil if the rule does not say
	noOthers      bool  // additionalProperties: false
	items         *rule
	prefix        []*rule
	also          []*rule // $ref and allOf
	anyOf         []*rule
	oneOf         []*rule
	conditions    []*condition // if, and dependentSchemas
}

type property struct {
	name string
	rule *rule
}

type patternProperty struct {
	pattern jsonschema.Regexp
	rule    *rule
}

// Compile reads a schema. An empty one admits only an empty config.
func Compile(doc *yamltree.Value) (*Schema, error) {
	if doc.IsNull() {
		doc = yamltree.NewMap(problem.Pos{}, nil)
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.AssertFormat()
	c.RegisterFormat(&jsonschema.Format{Name: "idn-hostname", Validate: checkIDNHostname})
	c.RegisterFormat(&jsonschema.Format{Name: "idn-email", Validate: checkIDNEmail})
	c.UseRegexpEngine(compilePattern)
	c.UseLoader(noLoader{})
	if err := c.AddResource(location, document(doc)); err != nil {
		return nil, problem.Errorf(doc.Pos, "config: %w", err)
	}
	compiled, err := c.Compile(location)
	if err != nil {
		return nil, invalidSchema(doc, err)
	}
	b := builder{doc: doc, rules: map[*jsonschema.Schema]*rule{}}
	root := b.rule(compiled)
	if root.types == nil {
		root.types = []string{"object"}
	}
	return &Schema{root: root, doc: doc}, b.problems.Err()
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New(onlyLocalRefs)
}

func invalidSchema(doc *yamltree.Value, err error) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			for len(failure.Causes) > 0 {
				failure = failure.Causes[0]
			}
			path := strings.Join(append([]string{"config"}, failure.InstanceLocation...), ".")
			return problem.Errorf(descend(doc, failure.InstanceLocation).Pos, "%s: %s", path, explain(failure))
		}
	}
	return problem.Errorf(doc.Pos, "config: %s", strings.ReplaceAll(err.Error(), location, ""))
}

// descend follows keys and indexes from v, as far as they lead.
func descend(v *yamltree.Value, steps []string) *yamltree.Value {
	for _, step := range steps {
		next := v.Get(step)
		if v.Is(yamltree.List) {
			next = v.At(step)
		}
		if next == nil {
			break
		}
		v = next
	}
	return v
}

type builder struct {
	doc      *yamltree.Value
	rules    map[*jsonschema.Schema]*rule
	problems problem.List
}

func (b *builder) rule(s *jsonschema.Schema) *rule {
	if s == nil || b.rules[s] != nil {
		return b.rules[s]
	}
	source := b.source(s)
	b.checkKeywords(source)
	own := *s
	own.Ref, own.AllOf, own.AnyOf, own.Types, own.Required = nil, nil, nil, nil, nil
	own.Properties, own.PatternProperties, own.AdditionalProperties = nil, nil, nil
	own.If, own.Then, own.Else, own.DependentSchemas = nil, nil, nil, nil
	own.Items, own.Items2020, own.PrefixItems = nil, nil, nil
	format, _ := source.Get("format").AsText()
	r := &rule{own: &own, mode: format == "mode", exact: format == "exact", fallback: source.Get("default"), required: s.Required}
	b.rules[s] = r
	if v := source.Get("emptyIsObject"); v != nil {
		var err error
		r.emptyIsObject, err = v.AsBool()
		b.problems.Add(err)
	}

	for _, v := range source.Get("standsAloneWith").AsList() {
		key, err := v.AsText()
		r.standsAlone = append(r.standsAlone, key)
		b.problems.Add(err)
	}
	if s.Types != nil {
		r.types = s.Types.ToStrings()
	}
	for _, name := range source.Get("properties").Keys() {
		if child := s.Properties[name]; child != nil {
			r.properties = append(r.properties, property{name, b.rule(child)})
		}
	}
	for _, written := range source.Get("patternProperties").Keys() {
		for pattern, child := range s.PatternProperties {
			if pattern.String() == written {
				r.patterns = append(r.patterns, patternProperty{pattern, b.rule(child)})
			}
		}
	}
	switch additional := s.AdditionalProperties.(type) {
	case *jsonschema.Schema:
		r.additional = b.rule(additional)
	case bool:
		if r.noOthers = !additional; additional {
			r.additional = &rule{}
		}
	}
	switch items := s.Items.(type) { // Before 2020, "items" could be either.
	case *jsonschema.Schema:
		r.items = b.rule(items)
	case []*jsonschema.Schema:
		r.prefix = b.all(items...)
	default:
		r.items, r.prefix = b.rule(s.Items2020), b.all(s.PrefixItems...)
	}
	r.also = append(b.all(s.Ref), b.all(s.AllOf...)...)
	r.anyOf, r.oneOf = b.all(s.AnyOf...), b.all(s.OneOf...)
	r.conditions = b.conditions(s, source)
	// The library applies these by itself. They are visited only to check their keywords.
	b.all(s.Not, s.Contains, s.PropertyNames)
	return r
}

func (b *builder) all(schemas ...*jsonschema.Schema) (rules []*rule) {
	for _, s := range schemas {
		if s != nil {
			rules = append(rules, b.rule(s))
		}
	}
	return rules
}

// source finds a subschema as it was written, which has the order of its keys.
func (b *builder) source(s *jsonschema.Schema) *yamltree.Value {
	_, pointer, _ := strings.Cut(s.Location, "#")
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		step, _ = url.PathUnescape(step) // the library escaped it
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
	}
	return descend(b.doc, steps)
}

// DefaultPos returns where the default for a dotted path is written, or else
// where the schema is.
func (s *Schema) DefaultPos(path string) problem.Pos {
	pos, rs := s.doc.Pos, rules{}.with(s.root)
	for step := range strings.SplitSeq(path, ".") {
		if slices.Contains(rs.types(), "array") {
			rs = rs.item(0)
		} else {
			rs, _ = rs.key(step)
		}
		if fallback := rs.fallback(); fallback != nil {
			pos = fallback.Pos
		}
	}
	return pos
}
