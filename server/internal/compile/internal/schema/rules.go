package schema

import (
	"errors"
	"fmt"
	"math/big"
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

// identity tells these rules from any others of the same schema.
func (rs rules) identity() string {
	var id strings.Builder
	for _, r := range rs {
		if r.own != nil {
			id.WriteString(r.own.Location + "\n")
		}
	}
	return id.String()
}

// types returns the types that every rule allows, or nil if none says.
func (rs rules) types() (types []string) {
	for _, r := range rs {
		if types == nil {
			types = r.types
		} else if r.types != nil {
			types = commonTypes(types, r.types)
		}
	}
	return types
}

func commonTypes(a, b []string) []string {
	common := []string{}
	for _, t := range slices.Concat(a, b) {
		if covers(a, t) && covers(b, t) && !slices.Contains(common, t) {
			common = append(common, t)
		}
	}
	return common
}

func covers(types []string, t string) bool {
	return slices.Contains(types, t) || t == "integer" && slices.Contains(types, "number")
}

func isScalar(t string) bool { return t != "array" && t != "object" && t != "null" }

func (rs rules) allow(t string) bool { return rs.types() == nil || covers(rs.types(), t) }

// choices returns the first anyOf or oneOf from which no alternative has been chosen yet.
func (rs rules) choices() []*rule {
	for _, r := range rs {
		for _, choices := range [][]*rule{r.anyOf, r.oneOf} {
			if choices != nil && !slices.ContainsFunc(choices, func(c *rule) bool { return slices.Contains(rs, c) }) {
				return choices
			}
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
		if !named && r.noOthers {
			return nil, false
		} else if !named {
			child = child.with(r.additional)
		}
	}
	return child, child != nil || !rs.closed()
}

// closed reports whether a map may have only the keys that some rule describes.
func (rs rules) closed() bool {
	return slices.Contains(rs.types(), "object") ||
		slices.ContainsFunc(rs, func(r *rule) bool { return r.properties != nil || r.patterns != nil || r.noOthers })
}

// sealed reports whether a rule says `additionalProperties: false`, which no other rule can lift.
func (rs rules) sealed() bool {
	return slices.ContainsFunc(rs, func(r *rule) bool { return r.noOthers })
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

// valueOf returns the value of an entry that these rules describe.
func (rs rules) valueOf(e yamltree.Entry) *yamltree.Value {
	if e.Value.IsNull() && slices.ContainsFunc(rs, func(r *rule) bool { return r.emptyIsObject }) {
		return yamltree.NewMap(e.Pos, nil)
	}
	return e.Value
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
		return beyondLimit("at least", k.Want, k.Got)
	case *kind.Maximum:
		return beyondLimit("at most", k.Want, k.Got)
	case *kind.ExclusiveMinimum:
		return beyondLimit("more than", k.Want, k.Got)
	case *kind.ExclusiveMaximum:
		return beyondLimit("less than", k.Want, k.Got)
	case *kind.MultipleOf:
		return beyondLimit("a multiple of", k.Want, k.Got)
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

func beyondLimit(relation string, limit, got *big.Rat) string {
	return fmt.Sprintf("must be %s %s, not %s", relation, decimal(limit), decimal(got))
}

func decimal(n *big.Rat) string {
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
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
