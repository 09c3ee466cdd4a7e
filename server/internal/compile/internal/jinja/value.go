package jinja

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// undefined is what a missing name or key gives. It can be passed on, asked
// for its type and replaced with `default`; any other use is an error.
type undefined struct {
	sandbox.Opaque
	name string
	hint string
	// For a key that a dict lacks, these are kept to suggest a similar key.
	dict *starlark.Dict
	key  string
}

func (u undefined) Type() string { return "undefined" }

func (u undefined) err() error {
	if u.dict != nil {
		u.hint = sandbox.Suggestion(u.dict, u.key)
	}
	return fault.Errorf("%s is undefined", u.name).Hint("%s", u.hint)
}

// namespace is what namespace() and import give.
type namespace struct {
	sandbox.Opaque
	scope
}

func (n *namespace) Attr(name string) (starlark.Value, error) { return n.get(name), nil }
func (n *namespace) AttrNames() []string                      { return nil }

// characters splits a string into characters, as Python does; Starlark would index bytes. It
// returns any other value as it is.
func characters(v starlark.Value) starlark.Value {
	s, ok := v.(starlark.String)
	if !ok {
		return v
	}
	var parts starlark.Tuple
	for part := range strings.SplitSeq(string(s), "") {
		parts = append(parts, starlark.String(part))
	}
	return parts
}

// items returns a new slice of what a loop over v gives.
func items(v starlark.Value) ([]starlark.Value, error) {
	if u, ok := v.(undefined); ok {
		return nil, u.err()
	}
	iterable, ok := characters(v).(starlark.Iterable)
	if !ok {
		return nil, fmt.Errorf("cannot loop over %s", v.Type())
	}
	return slices.Collect(starlark.Elements(iterable)), nil
}

func keep(all []starlark.Value, wanted func(starlark.Value) (bool, error)) ([]starlark.Value, error) {
	var kept []starlark.Value
	for _, item := range all {
		if ok, err := wanted(item); err != nil {
			return nil, err
		} else if ok {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

func join(parts []starlark.Value, separator string) (starlark.Value, error) {
	var out strings.Builder
	for i, part := range parts {
		s, err := text(part)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out.WriteString(separator)
		}
		if out.WriteString(s); out.Len() > sandbox.MaxText {
			return nil, sandbox.ErrText
		}
	}
	return starlark.String(out.String()), nil
}

// text is Python's str, for the values that belong in a file.
func text(v starlark.Value) (string, error) {
	switch v := v.(type) {
	case starlark.String:
		return string(v), nil
	case starlark.NoneType:
		return "", fault.Errorf("None cannot be used as text").Hint("give it a `| default(...)`")
	case undefined:
		return "", v.err()
	case starlark.Callable:
		return "", fmt.Errorf("%s is a function, and cannot be printed", v.Name())
	}
	if err := sandbox.CheckSize(v); err != nil {
		return "", err
	}
	return repr(v), definedThroughout(v)
}

// definedThroughout finds an undefined value, such as map can leave, in a value that has passed [sandbox.CheckSize].
func definedThroughout(v starlark.Value) error {
	switch v := v.(type) {
	case *starlark.Dict:
		for _, item := range v.Entries() {
			if err := definedThroughout(item); err != nil {
				return err
			}
		}
	case starlark.Iterable:
		for item := range starlark.Elements(v) {
			if err := definedThroughout(item); err != nil {
				return err
			}
		}
	}
	return defined(v)
}

// repr is Python's repr, for a value that has passed [sandbox.CheckSize].
func repr(v starlark.Value) string {
	var parts []string
	switch v := v.(type) {
	case starlark.String:
		return reprString(string(v))
	case starlark.Float:
		return sandbox.FormatFloat(float64(v))
	case starlark.IterableMapping:
		for key, item := range starlark.Entries(v) {
			parts = append(parts, repr(key)+": "+repr(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case *starlark.List:
		for item := range v.Elements() {
			parts = append(parts, repr(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case starlark.Tuple:
		for _, item := range v {
			parts = append(parts, repr(item))
		}
		if len(v) == 1 {
			return "(" + parts[0] + ",)"
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	if bounds, ok := strings.CutPrefix(v.String(), "range("); ok && !strings.Contains(bounds, ",") {
		return "range(0, " + bounds
	}
	return v.String()
}

func reprString(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == quote || r == '\\':
			out.WriteString(`\` + string(r))
		case strconv.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xFF && !strings.ContainsRune("\t\n\r", r):
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return string(quote) + out.String() + string(quote)
}

func length(v starlark.Value) int {
	if s, ok := v.(starlark.String); ok {
		return utf8.RuneCountInString(string(s))
	}
	return starlark.Len(v)
}
