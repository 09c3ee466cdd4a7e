package schema

import (
	"errors"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// condition is an "if" with its "then" and "else", or one entry of dependentSchemas.
type condition struct {
	test *jsonschema.Schema
	// tested is the test as rules. It is empty if only the presence of a key counts.
	tested rules
	// Once the condition is decided, one of these is among the value's rules.
	met, unmet *rule
}

func (b *builder) conditions(s *jsonschema.Schema, source *yamltree.Value) (conditions []*condition) {
	if s.If != nil {
		c := b.condition(s.If, s.Then, s.Else)
		c.tested = rules{}.with(b.rule(s.If))
		conditions = append(conditions, c)
	}
	for _, key := range source.Get("dependentSchemas").Keys() {
		if dependent := s.DependentSchemas[key]; dependent != nil {
			hasKey := &jsonschema.Schema{Location: dependent.Location, Types: new(jsonschema.Types), Required: []string{key}}
			hasKey.Types.Add("object")
			conditions = append(conditions, b.condition(hasKey, dependent, nil))
		}
	}
	return conditions
}

// condition makes a rule of each branch. A branch's types and defaults can change what the test
// says, so each rule also has the library apply the other branch in that case.
func (b *builder) condition(test, then, otherwise *jsonschema.Schema) *condition {
	return &condition{
		test:  test,
		met:   &rule{own: &jsonschema.Schema{Location: test.Location + "+", If: test, Else: otherwise}, also: b.all(then)},
		unmet: &rule{own: &jsonschema.Schema{Location: test.Location + "-", If: test, Then: then}, also: b.all(otherwise)},
	}
}

// undecided returns the first condition of which no branch has been chosen yet.
func (rs rules) undecided() *condition {
	for _, r := range rs {
		for _, c := range r.conditions {
			if !slices.Contains(rs, c.met) && !slices.Contains(rs, c.unmet) {
				return c
			}
		}
	}
	return nil
}

// dormant returns the rules that do not apply, but would if a condition were decided otherwise.
func (rs rules) dormant() rules {
	all := rs
	for i := 0; i < len(all); i++ {
		r := all[i]
		for _, c := range r.conditions {
			all = all.with(c.met).with(c.unmet)
		}
		if i >= len(rs) {
			for _, choice := range slices.Concat(r.anyOf, r.oneOf) {
				all = all.with(choice)
			}
		}
	}
	return all[len(rs):]
}

// decide types a value by the branch that a condition picks.
func (t *Typer) decide(c *condition, rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	sketch, err := t.sketch(rs, v, path, depth)
	if err != nil {
		return Typed{}, err
	}
	branch, other := c.met, c.unmet
	if c.test.Validate(sketch.json) != nil {
		branch, other = other, branch
	}
	typed, err := t.choose(rs.with(branch), v, path, depth)
	if err != nil && sketch.StandIns && c.mayReadSecret(v) {
		// Without the secret's plaintext, either branch may be the right one.
		if typed, err := t.choose(rs.with(other), v, path, depth); err == nil {
			return typed, nil
		}
	}
	return typed, err
}

// mayReadSecret reports whether the test may depend on the plaintext of a secret in v.
func (c *condition) mayReadSecret(v *yamltree.Value) bool {
	indirect := func(r *rule) bool { return r.own.Not != nil || r.anyOf != nil || r.oneOf != nil || r.conditions != nil }
	if !v.Is(yamltree.Map) || slices.ContainsFunc(c.tested, indirect) {
		return true
	}
	found := false
	for _, e := range v.Entries {
		if child, _ := c.tested.key(e.Key); child != nil {
			e.Value.Walk(func(member *yamltree.Value) { found = found || member.Is(yamltree.Secret) })
		}
	}
	return found
}

// sketch types a value and fills in its defaults as far as the rules go, for a condition to
// test. It passes over mistakes, since a branch may yet describe a key that is unknown so far.
func (t *Typer) sketch(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	switch types := rs.types(); {
	case depth > sandbox.MaxDepth:
		return Typed{}, problem.Errorf(v.Pos, "%.60s: %w", path, sandbox.ErrDepth)
	case v.IsNull():
		return Typed{}, nil
	case v.Is(yamltree.Map) && (rs.allow("object") || !rs.allow("array")):
		return t.sketchObject(rs, v, path, depth)
	case v.Is(yamltree.List), slices.Contains(types, "array") && (v.Is(yamltree.Map) || !slices.ContainsFunc(types, isScalar)):
		return t.sketchList(rs, v, path, depth)
	case v.Is(yamltree.Secret):
		typed, _ := t.secret(rs, v, path)
		return typed, nil
	}
	typed, err := rs.scalar(v)
	if err != nil {
		typed = guess(v)
	}
	return Typed{json: plain(typed)}, nil
}

// sketchMember types a member in full where that is cheap: if it is a single value, or is cached.
func (t *Typer) sketchMember(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	if size := len(v.Items) + len(v.Entries); size == 0 || size >= cacheFrom {
		if typed, err := t.walk(rs, v, path, depth); err == nil || errors.Is(err, sandbox.ErrDepth) {
			return typed, err
		}
	}
	return t.sketch(rs, v, path, depth)
}

func (t *Typer) sketchList(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	json, standIns := []any{}, false
	for i, item := range v.AsList() {
		member, err := t.sketchMember(rs.item(i), item, path+itemName(item), depth+1)
		if err != nil {
			return Typed{}, err
		}
		json, standIns = append(json, member.json), standIns || member.StandIns
	}
	return Typed{json: json, StandIns: standIns}, nil
}

func (t *Typer) sketchObject(rs rules, v *yamltree.Value, path string, depth int) (Typed, error) {
	values := map[string]*yamltree.Value{}
	for _, name := range rs.names() {
		child, _ := rs.key(name)
		values[name] = child.fallback()
	}
	for _, e := range v.Entries {
		if child, _ := rs.key(e.Key); !child.valueOf(e).IsNull() {
			values[e.Key] = child.valueOf(e)
		}
	}
	json, standIns := map[string]any{}, false
	for _, key := range slices.Concat(v.Keys(), rs.names()) {
		if _, done := json[key]; done || values[key] == nil {
			continue
		}
		child, _ := rs.key(key)
		member, err := t.sketchMember(child, values[key], path+"."+key, depth+1)
		if err != nil {
			return Typed{}, err
		}
		json[key], standIns = member.json, standIns || member.StandIns
	}
	return Typed{json: json, StandIns: standIns}, nil
}
