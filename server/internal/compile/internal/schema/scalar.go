package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site/yamltree"
)

func guess(v *yamltree.Value) starlark.Value { return sandbox.FromProto(v.Guess()) }

// jsonNumber matches a number as JSON writes it.
var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// exactly is guess for a value whose type is passed on. It refuses a number that would become text.
func exactly(v *yamltree.Value, hint string) (starlark.Value, error) {
	guessed := guess(v)
	if _, isText := guessed.(starlark.String); isText && !v.Quoted && jsonNumber.MatchString(v.Text) {
		return nil, problem.Errorf(v.Pos, "the number %.60s cannot be kept as it is written", v.Text).Hint("%s", hint)
	}
	return guessed, nil
}

// scalarAs reads a scalar as a JSON Schema type. It returns nil if that is not a scalar type.
func scalarAs(v *yamltree.Value, as string) (starlark.Value, error) {
	switch as {
	case "string":
		s, err := v.AsText()
		return starlark.String(s), err
	case "boolean":
		b, err := v.AsBool()
		return starlark.Bool(b), err
	case "integer":
		n, err := v.AsInt()
		if err == nil && strings.HasPrefix(v.Text, "0o") {
			// 0o644 would become 420, and then be taken for the mode 0420.
			err = problem.Errorf(v.Pos, "expected a decimal number, found %q", v.Text).
				Hint("for a file mode the schema should say `format: mode`")
		}
		return starlark.MakeInt64(n), err
	case "number":
		if n, err := scalarAs(v, "integer"); err == nil {
			return n, nil
		}
		f, err := v.AsFloat()
		return starlark.Float(f), err
	}
	return nil, nil
}

// natural returns the type that a value looks like, which is preferred if the schema allows several.
func natural(v *yamltree.Value) string {
	switch v.Kind {
	case yamltree.Map:
		return "object"
	case yamltree.List:
		return "array"
	}
	if _, err := v.AsBool(); err == nil && !v.Quoted {
		return "boolean"
	}
	switch guess(v).(type) {
	case starlark.Bool:
		return "boolean"
	case starlark.Int:
		return "integer"
	case starlark.Float:
		return "number"
	}
	return "string"
}

// scalar types a scalar as one of the types that the rules allow.
func (rs rules) scalar(v *yamltree.Value) (starlark.Value, error) {
	if slices.ContainsFunc(rs, func(r *rule) bool { return r.mode }) {
		return modeOf(v)
	}
	types := rs.types()
	if types == nil && slices.ContainsFunc(rs, func(r *rule) bool { return r.exact }) {
		return exactly(v, cmp.Or(rs.description(), "put it in quotes if it is text"))
	} else if types == nil {
		return guess(v), nil
	}
	first := natural(v)
	if first == "integer" && !slices.Contains(types, first) {
		first = "number"
	}
	var failure error
	for _, as := range []string{first, "string", "integer", "number", "boolean"} {
		if slices.Contains(types, as) {
			typed, err := scalarAs(v, as)
			if err == nil {
				return typed, nil
			}
			failure = cmp.Or(failure, err)
		}
	}
	if failure == nil || len(types) > 1 {
		return nil, mismatch(v, types)
	}
	return nil, failure
}

// modeOf reads an octal mode as four digits, and a symbolic one as it is written.
func modeOf(v *yamltree.Value) (starlark.Value, error) {
	text, err := v.AsText()
	if err != nil || !strings.ContainsAny(text, "-+=") {
		mode, err := v.AsMode()
		return starlark.String(fmt.Sprintf("%04o", mode)), err
	}
	if _, err := kind.ParseModeRule(text); err != nil {
		// The reason quotes the value, which may be a secret.
		return nil, v.Mismatch("a symbolic mode such as go-w or u=rw,go=").
			Hint("start each part with u, g, o or a; applying the whole twice must be the same as applying it once")
	}
	return starlark.String(text), nil
}

func mismatch(v *yamltree.Value, types []string) error {
	words := map[string]string{
		"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
		"array": "a list", "object": "a map", "null": "nothing",
	}
	if len(types) == 0 {
		return problem.Errorf(v.Pos, "the schema allows no value here, since its types contradict each other")
	}
	var wanted []string
	for _, t := range types {
		wanted = append(wanted, words[t])
	}
	return v.Mismatch(strings.Join(wanted, " or "))
}

// plain returns a scalar as encoding/json would have it.
func plain(v starlark.Value) any {
	switch v := v.(type) {
	case starlark.Bool:
		return bool(v)
	case starlark.Int:
		n, _ := v.Int64()
		return n
	case starlark.Float:
		return float64(v)
	case starlark.String:
		return string(v)
	}
	return nil
}
