package jinja

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// builtinTests returns what can follow `is`.
func builtinTests() map[string]filter {
	tests := map[string]filter{
		"defined":   property(func(v starlark.Value) bool { return !is[undefined](v) }),
		"undefined": property(is[undefined]),
		"none":      property(is[starlark.NoneType]),
		"boolean":   property(is[starlark.Bool]),
		"integer":   property(is[starlark.Int]),
		"float":     property(is[starlark.Float]),
		"string":    property(is[starlark.String]),
		"mapping":   property(is[starlark.Mapping]),
		"callable":  property(is[starlark.Callable]),
		"true":      property(func(v starlark.Value) bool { return v == starlark.True }),
		"false":     property(func(v starlark.Value) bool { return v == starlark.False }),
		"number":    property(func(v starlark.Value) bool { return slices.Contains([]string{"int", "float", "bool"}, v.Type()) }),
		"iterable":  property(func(v starlark.Value) bool { return is[starlark.String](v) || is[starlark.Iterable](v) }),
		"sequence":  property(func(v starlark.Value) bool { return starlark.Len(v) >= 0 }),
		"lower":     property(cased(strings.ToLower, strings.ToUpper)),
		"upper":     property(cased(strings.ToUpper, strings.ToLower)),

		"even": parity(true), "odd": parity(false), "divisibleby": divisibleBy, "sameas": sameAs,

		"truthy": property(func(v starlark.Value) bool { return bool(v.Truth()) }),
		"falsy":  property(func(v starlark.Value) bool { return !bool(v.Truth()) }),
		"any":    helperFilter(starlark.Universe["any"]), "all": helperFilter(starlark.Universe["all"]),
		"subset": onList(lacksNone), "superset": swapped(onList(lacksNone)), "contains": swapped(relation("in")),
	}
	for op, names := range map[string][]string{
		"==": {"eq", "equalto"}, "!=": {"ne"}, "in": nil,
		"<": {"lt", "lessthan"}, "<=": {"le"}, ">": {"gt", "greaterthan"}, ">=": {"ge"},
	} {
		for _, name := range append(names, op) {
			tests[name] = relation(op)
		}
	}
	return tests
}

func is[T starlark.Value](v starlark.Value) bool {
	_, ok := v.(T)
	return ok
}

func property(holds func(starlark.Value) bool) filter {
	return func(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		return starlark.Bool(holds(in)), a.unpack()
	}
}

func cased(same, other func(string) string) func(starlark.Value) bool {
	return func(v starlark.Value) bool {
		s, _ := starlark.AsString(v)
		return s == same(s) && s != other(s)
	}
}

func relation(op string) filter {
	return func(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		var other starlark.Value
		if err := a.unpack("other", &other); err != nil {
			return nil, err
		}
		holds, err := r.compare(op, in, other)
		return starlark.Bool(holds), err
	}
}

func sameAs(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var other starlark.Value
	if err := a.unpack("other", &other); err != nil || in.Type() != other.Type() || is[undefined](in) {
		return starlark.False, err
	}
	return relation("==")(r, in, a)
}

func divides(divisor, v starlark.Value) (bool, error) {
	remainder, err := starlark.Binary(syntax.PERCENT, v, divisor)
	return err == nil && !bool(remainder.Truth()), err
}

func parity(even bool) filter {
	return func(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		if err := a.unpack(); err != nil {
			return nil, err
		}
		holds, err := divides(starlark.MakeInt(2), in)
		return starlark.Bool(holds == even), err
	}
}

func divisibleBy(_ *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
	var divisor starlark.Int
	if err := a.unpack("num", &divisor); err != nil {
		return nil, err
	}
	holds, err := divides(divisor, in)
	return starlark.Bool(holds), err
}

// lacksNone reports whether every item of the list is in the argument.
func lacksNone(r *renderer, list []starlark.Value, a arguments) (starlark.Value, error) {
	missing, err := setOperation(difference)(r, list, a)
	return starlark.Bool(err == nil && starlark.Len(missing) == 0), err
}

// swapped gives a test its argument as the input, and its input as the argument.
func swapped(test filter) filter {
	return func(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		var other starlark.Value
		if err := a.unpack("other", &other); err != nil {
			return nil, err
		}
		return test(r, other, arguments{name: a.name, positional: starlark.Tuple{in}})
	}
}
