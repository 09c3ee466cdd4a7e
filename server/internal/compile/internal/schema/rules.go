package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// rules are the subschemas that apply to one value. With none, any value is allowed.
type rules []*rule

// with adds a rule, and those of its $ref and allOf.
func (rs rules) with(r *rule) rules {
	if r == nil || slices.Contains(rs, r) {
		return rs
	}
	rs = append(slices.Clip(rs), r)
	for _, other := range r.also {
		rs = rs.with(other)
	}
	return rs
}

// types returns the types that the most specific rule allows, or nil if none says.
func (rs rules) types() []string {
	for _, r := range slices.Backward(rs) {
		if r.types != nil {
			return r.types
		}
	}
	return nil
}

func (rs rules) allow(t string) bool { return rs.types() == nil || slices.Contains(rs.types(), t) }

// choices returns the first anyOf or oneOf from which no alternative has been chosen yet.
func (rs rules) choices() []*rule {
	for _, r := range rs {
		if r.choices != nil && !slices.ContainsFunc(r.choices, func(c *rule) bool { return slices.Contains(rs, c) }) {
			return r.choices
		}
	}
	return nil
}

func (rs rules) item(i int) (child rules) {
	for _, r := range rs {
		if i < len(r.prefix) {
			child = child.with(r.prefix[i])
		} else {
			child = child.with(r.items)
		}
	}
	return child
}

// key returns the rules for a key of a map, and whether the map may have it.
func (rs rules) key(name string) (child rules, allowed bool) {
	closed := slices.Contains(rs.types(), "object")
	for _, r := range rs {
		named := false
		for _, p := range r.properties {
			if p.name == name {
				child, named = child.with(p.rule), true
			}
		}
		for _, p := range r.patterns {
			if p.pattern.MatchString(name) {
				child, named = child.with(p.rule), true
			}
		}
		if !named {
			child = child.with(r.additional)
		}
		closed = closed || r.properties != nil || r.patterns != nil
	}
	return child, child != nil || !closed
}

// names returns the keys that the rules describe, in the order written.
func (rs rules) names() (names []string) {
	for _, r := range rs {
		for _, p := range r.properties {
			if !slices.Contains(names, p.name) {
				names = append(names, p.name)
			}
		}
	}
	return names
}

func (rs rules) fallback() *yamltree.Value {
	for _, r := range rs {
		if !r.fallback.IsNull() {
			return r.fallback
		}
	}
	return nil
}

// check applies the rules' own keywords to a typed value.
func (rs rules) check(v *yamltree.Value, t Typed, path string) error {
	var failures []error
	for _, r := range rs {
		if r.own == nil {
			continue
		}
		invalid, ok := errors.AsType[*jsonschema.ValidationError](r.own.Validate(t.json))
		if !ok {
			continue
		}
		for _, failure := range invalid.Causes {
			for len(failure.Causes) == 1 && len(failure.ErrorKind.KeywordPath()) == 0 {
				failure = failure.Causes[0]
			}
			text := explain(failure)
			if t.Secrets != nil {
				text = fmt.Sprintf("a secret does not meet the schema's %q", strings.Join(failure.ErrorKind.KeywordPath(), "."))
			}
			place := strings.Join(append([]string{path}, failure.InstanceLocation...), ".")
			failures = append(failures, problem.Errorf(descend(v, failure.InstanceLocation).Pos, "%s: %s", place, text).Hint("%s", rs.description()))
		}
	}
	return errors.Join(failures...)
}

func explain(failure *jsonschema.ValidationError) string {
	switch k := failure.ErrorKind.(type) {
	case *kind.Minimum:
		return fmt.Sprintf("must be at least %s, not %s", k.Want.RatString(), k.Got.RatString())
	case *kind.Maximum:
		return fmt.Sprintf("must be at most %s, not %s", k.Want.RatString(), k.Got.RatString())
	case *kind.Pattern:
		return fmt.Sprintf("%.60q does not match %s", k.Got, k.Want)
	case *kind.PropertyNames:
		return fmt.Sprintf("%.60q is not allowed as a key", k.Property)
	case *kind.Not, *kind.FalseSchema:
		return "the schema forbids this value"
	case *kind.OneOf:
		return "must fit exactly one of the schema's alternatives"
	}
	return failure.ErrorKind.LocalizedString(message.NewPrinter(language.English))
}

// description returns what the most specific rule says of the value.
func (rs rules) description() string {
	for _, r := range slices.Backward(rs) {
		if r.own != nil && r.own.Description != "" {
			return strings.Join(strings.Fields(r.own.Description), " ")
		}
	}
	return ""
}
