package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/problem"
)

// Attr returns v.name, or nil if there is none. A mapping's key comes before a
// method of the same name.
func Attr(v starlark.Value, name string) (starlark.Value, error) {
	if item := key(v, name); item != nil {
		return item, nil
	}
	return attr(v, name)
}

// Method returns what v.name() calls, or nil if there is none. Here the method
// comes first, so that data with a key named "items" cannot break a loop over it.
func Method(v starlark.Value, name string) (starlark.Value, error) {
	method, err := attr(v, name)
	if method == nil && err == nil {
		return key(v, name), nil
	}
	return method, err
}

func key(v starlark.Value, name string) starlark.Value {
	if m, ok := v.(starlark.Mapping); ok {
		if item, found, _ := m.Get(starlark.String(name)); found {
			return item
		}
	}
	return nil
}

func attr(v starlark.Value, name string) (starlark.Value, error) {
	holder, ok := v.(starlark.HasAttrs)
	if !ok {
		return nil, nil
	}
	found, err := holder.Attr(name)
	if method, ok := found.(*starlark.Builtin); ok {
		switch name {
		case "extend", "format", "index", "join", "remove", "replace":
			return limited(method), nil
		}
	}
	return found, err
}

// Suggestion returns the hint for an attribute that v lacks, or "".
func Suggestion(v starlark.Value, name string) string {
	var names []string
	if d, ok := v.(*starlark.Dict); ok {
		for _, k := range d.Keys() {
			if name, ok := starlark.AsString(k); ok {
				names = append(names, name)
			}
		}
	}
	if holder, ok := v.(starlark.HasAttrs); ok {
		names = append(names, holder.AttrNames()...)
	}
	if closest := problem.Closest(name, names); closest != "" {
		return "did you mean ." + closest + "?"
	}
	return ""
}

// limited wraps a builtin whose result, or work, can be far larger than the call.
func limited(b *starlark.Builtin) *starlark.Builtin {
	return starlark.NewBuiltin(b.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if err := checkCall(b, args, kwargs); err != nil {
			return nil, err
		}
		result, err := b.CallInternal(thread, args, kwargs)
		if err != nil {
			return nil, err
		}
		if list, ok := b.Receiver().(*starlark.List); ok {
			return result, fits(list, 1)
		}
		return result, Charge(thread, result)
	})
}

// checkCall refuses a call whose result would be too large, before it is built.
func checkCall(b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) error {
	text, _ := b.Receiver().(starlark.String)
	size, fields := 0, 0
	switch name := b.Name(); {
	case name == "extend":
		return nil
	case (name == "index" || name == "remove") && len(args) > 0:
		return checkSearchSize(args[0], b.Receiver())
	case name == "join" && len(args) == 1:
		size = len(text) * starlark.Len(args[0])
	case name == "replace" && len(args) >= 2:
		old, _ := starlark.AsString(args[0])
		times := strings.Count(string(text), old)
		if most, err := starlark.AsInt32(args[len(args)-1]); err == nil && most >= 0 {
			times = min(times, most)
		}
		size = times * starlark.Len(args[1])
	case name == "format":
		fields = strings.Count(string(text), "{") - strings.Count(string(text), "{}")
	}
	if size > MaxText {
		return ErrText
	}
	return checkFormatSize(append(slices.Concat(kwargs...), args...), fields)
}

// Range is Starlark's range, refused when it has more than MaxItems.
func Range(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	r, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(thread, args, kwargs)
	if err != nil {
		return nil, err
	}
	if n := starlark.Len(r); n > MaxItems || n < 0 {
		return nil, fmt.Errorf("range: %w", ErrItems)
	}
	return r, nil
}

func getattr(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var v, fallback starlark.Value
	var name string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 2, &v, &name, &fallback); err != nil {
		return nil, err
	}
	if found, err := Attr(v, name); found != nil && err == nil {
		return found, nil
	}
	if fallback == nil {
		return nil, fmt.Errorf("getattr: %s has no .%s", v.Type(), name)
	}
	return fallback, nil
}

func hasattr(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var v starlark.Value
	var name string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 2, &v, &name); err != nil {
		return nil, err
	}
	found, err := Attr(v, name)
	return starlark.Bool(found != nil && err == nil), nil
}
