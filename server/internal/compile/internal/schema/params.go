package schema

import (
	"errors"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// CompileParams is [Compile] for the params of a task, which its errors speak of.
func CompileParams(doc *yamltree.Value) (*Schema, error) {
	s, err := Compile(doc)
	if mistakes, ok := errors.AsType[*problem.Error](err); ok {
		for _, p := range mistakes.Problems {
			if rest, ok := strings.CutPrefix(p.GetMessage(), "config"); ok {
				p.Message = "params" + rest
			}
		}
	}
	return s, err
}

// Key is what a schema says of one key at its top.
type Key struct {
	Name, Description string
	// Types is nil if any will do.
	Types    []string
	Default  *yamltree.Value
	Required bool
	// WriteOnly says that the value, or each of its items, is a secret.
	WriteOnly bool
}

// Structured reports whether the key takes a list or a map, and no text.
func (k Key) Structured() bool {
	return !slices.Contains(k.Types, "string") && (slices.Contains(k.Types, "array") || slices.Contains(k.Types, "object"))
}

// Keys describes the keys that the schema names, in the order written.
func (s *Schema) Keys() (keys []Key) {
	for _, name := range (rules{}).with(s.root).names() {
		keys = append(keys, s.Key(name))
	}
	return keys
}

// Key describes a key, which the schema need not name.
func (s *Schema) Key(name string) Key {
	top := rules{}.with(s.root)
	rs, _ := top.key(name)
	k := Key{
		Name: name, Description: rs.description(), Types: rs.types(), Default: rs.fallback(),
		Required: slices.ContainsFunc(top, func(r *rule) bool { return slices.Contains(r.required, name) }),
	}
	// It is a secret if any branch that could apply says so.
	for _, r := range s.root.branches(nil) {
		child, _ := rules{r}.key(name)
		k.WriteOnly = k.WriteOnly || slices.ContainsFunc(child, func(r *rule) bool { return r.holdsWriteOnly(map[*rule]bool{}) })
	}
	return k
}

// branches appends the rule, and all others that may apply to the same value.
func (r *rule) branches(found []*rule) []*rule {
	if r == nil || slices.Contains(found, r) {
		return found
	}
	found = append(found, r)
	for _, other := range slices.Concat(r.also, r.anyOf, r.oneOf) {
		found = other.branches(found)
	}
	for _, c := range r.conditions {
		found = c.unmet.branches(c.met.branches(found))
	}
	return found
}

// holdsWriteOnly reports whether the rule says writeOnly of its value, or of anything inside that.
func (r *rule) holdsWriteOnly(seen map[*rule]bool) bool {
	return slices.ContainsFunc(r.branches(nil), func(r *rule) bool {
		if seen[r] {
			return false
		}
		seen[r] = true
		inside := append([]*rule{r.items, r.additional}, r.prefix...)
		for _, p := range r.properties {
			inside = append(inside, p.rule)
		}
		for _, p := range r.patterns {
			inside = append(inside, p.rule)
		}
		return r.own != nil && r.own.WriteOnly || slices.ContainsFunc(inside, func(child *rule) bool { return child.holdsWriteOnly(seen) })
	})
}
