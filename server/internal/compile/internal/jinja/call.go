package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// argument is an argument of a call, or a parameter with its default. Its name
// is empty if it is positional, and "*" or "**" if it is spread.
type argument struct {
	name  string
	value expression
}

// arguments are the evaluated arguments of the function or filter called name.
type arguments struct {
	name       string
	positional starlark.Tuple
	named      []starlark.Tuple
}

func (a arguments) unpack(pairs ...any) error {
	return starlark.UnpackArgs(a.name, a.positional, a.named, pairs...)
}

func (a arguments) defined() error {
	return cmp.Or(defined(a.positional...), defined(slices.Concat(a.named...)...))
}

// defined returns an error if any of the values is undefined.
func defined(values ...starlark.Value) error {
	for _, v := range values {
		if u, ok := v.(undefined); ok {
			return u.err()
		}
	}
	return nil
}

func (r *renderer) arguments(name string, list []argument, s *scope) (arguments, error) {
	a := arguments{name: name}
	for _, arg := range list {
		v, err := r.lenient(arg.value, s)
		if err != nil {
			return a, err
		}
		switch arg.name {
		case "":
			a.positional = append(a.positional, v)
		case "*":
			spread, err := items(v)
			if err != nil {
				return a, err
			}
			a.positional = append(a.positional, spread...)
		case "**":
			m, ok := v.(starlark.IterableMapping)
			if !ok {
				return a, errors.New("** needs a dict")
			}
			for _, pair := range m.Items() {
				if _, ok := pair[0].(starlark.String); !ok {
					return a, errors.New("** needs a dict whose keys are strings")
				}
				a.named = append(a.named, pair)
			}
		default:
			a.named = append(a.named, starlark.Tuple{starlark.String(arg.name), v})
		}
	}
	return a, nil
}

// local is a function that the template defines, such as a macro. Unlike a Starlark function,
// it may be given an undefined argument.
type local struct{ *starlark.Builtin }

func function(name string, f func(arguments) (starlark.Value, error)) starlark.Value {
	return local{starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return f(arguments{name, args, kwargs})
	})}
}

type call struct {
	place
	function  expression
	arguments []argument
}

func (c *call) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	callee, err := c.callee(r, s)
	if err != nil {
		return nil, err
	}
	a, err := r.arguments("", c.arguments, s)
	if _, lenient := callee.(local); err == nil && !lenient {
		err = a.defined()
	}
	if err != nil {
		return nil, err
	}
	return starlark.Call(r.thread, callee, a.positional, a.named)
}

func (c *call) callee(r *renderer, s *scope) (starlark.Value, error) {
	if v, ok := c.function.(*variable); ok && r.calls.Has(v.name) && s.get(v.name) == nil {
		return r.calls[v.name], nil
	}
	a, ok := c.function.(*attribute)
	if !ok {
		return r.value(c.function, s)
	}
	receiver, err := r.value(a.x, s)
	if err != nil {
		return nil, err
	}
	if method := r.pythonMethod(receiver, a.name); method != nil {
		return method, nil
	}
	method, err := sandbox.Method(receiver, a.name)
	if method == nil && err == nil {
		err = fmt.Errorf("%s has no method %q", receiver.Type(), a.name)
	}
	return method, err
}

// filter is a filter or a test.
type filter func(r *renderer, in starlark.Value, a arguments) (starlark.Value, error)

// application applies a filter or a test.
type application struct {
	place
	name      string
	filter    filter
	input     expression
	arguments []argument
}

func (p *application) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	in, err := r.lenient(p.input, s)
	if err != nil {
		return nil, err
	}
	a, err := r.arguments(p.name, p.arguments, s)
	if err != nil {
		return nil, err
	}
	return r.apply(p.filter, in, a)
}

func (r *renderer) apply(f filter, in starlark.Value, a arguments) (starlark.Value, error) {
	out, err := f(r, in, a)
	if err != nil {
		return nil, err
	}
	return out, sandbox.Charge(r.thread, out)
}

// strict makes all but the named filters or tests refuse an undefined input or argument.
func strict(all map[string]filter, except ...string) {
	for name, f := range all {
		if slices.Contains(except, name) {
			continue
		}
		all[name] = func(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
			if err := cmp.Or(defined(in), a.defined()); err != nil {
				return nil, err
			}
			return f(r, in, a)
		}
	}
}

func helperFilter(helper starlark.Value) filter {
	return func(r *renderer, in starlark.Value, a arguments) (starlark.Value, error) {
		return starlark.Call(r.thread, helper, append(starlark.Tuple{in}, a.positional...), a.named)
	}
}

func builtinGlobals() starlark.StringDict {
	return starlark.StringDict{
		"dict":      starlark.Universe["dict"],
		"range":     starlark.NewBuiltin("range", sandbox.Range),
		"namespace": function("namespace", newNamespace),
		"joiner":    function("joiner", newJoiner),
	}
}

func newNamespace(a arguments) (starlark.Value, error) {
	if len(a.positional) > 0 {
		return nil, errors.New("namespace takes only named arguments")
	}
	n := &namespace{Opaque: "namespace"}
	for _, pair := range a.named {
		n.set(string(pair[0].(starlark.String)), pair[1])
	}
	return n, nil
}

func newJoiner(a arguments) (starlark.Value, error) {
	separator, next := ", ", ""
	if err := a.unpack("sep?", &separator); err != nil {
		return nil, err
	}
	return function("joiner", func(arguments) (starlark.Value, error) {
		current := next
		next = separator
		return starlark.String(current), nil
	}), nil
}
