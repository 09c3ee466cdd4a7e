package jinja

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"suil.dev/suil/internal/fault"
)

type statement interface {
	at() place
	run(*renderer, *scope) error
}

type textStatement struct {
	place
	text string
}

func (t *textStatement) run(r *renderer, _ *scope) error { return r.write(t.text) }

type printStatement struct {
	place
	value expression
}

func (p *printStatement) run(r *renderer, s *scope) error {
	v, err := r.value(p.value, s)
	if err != nil {
		return err
	}
	if v == starlark.None {
		return fault.Errorf("%s is None, which cannot be printed", describe(p.value)).Hint("test it with `if`, or give it a `| default(...)`")
	}
	if numbers, ok := v.(starlark.Iterable); ok && v.Type() == "range" { // Ansible lists a range here, but not inside other text.
		v = starlark.NewList(slices.Collect(starlark.Elements(numbers)))
	}
	printed, err := text(v)
	if err != nil {
		return err
	}
	return r.write(printed)
}

type ifStatement struct {
	place
	condition       expression
	then, otherwise []statement
}

func (i *ifStatement) run(r *renderer, s *scope) error {
	holds, err := r.holds(i.condition, s)
	switch {
	case err != nil:
		return err
	case holds:
		return r.run(i.then, s)
	}
	return r.run(i.otherwise, s)
}

type doStatement struct {
	place
	value expression
}

func (d *doStatement) run(r *renderer, s *scope) error {
	_, err := r.value(d.value, s)
	return err
}

type setStatement struct {
	place
	target, value expression
}

func (st *setStatement) run(r *renderer, s *scope) error {
	v, err := r.lenient(st.value, s)
	if err != nil {
		return err
	}
	return s.assign(st.target, v)
}

func (s *scope) assign(target expression, v starlark.Value) error {
	switch target := target.(type) {
	case *variable:
		s.set(target.name, v)
	case *attribute:
		n, ok := s.get(describe(target.x)).(*namespace)
		if !ok {
			return errors.New("only the attributes of a namespace() can be set")
		}
		n.set(target.name, v)
	case *sequence:
		parts, err := items(v)
		if err != nil {
			return err
		}
		if len(parts) != len(target.items) {
			return fmt.Errorf("cannot unpack %d values into %d names", len(parts), len(target.items))
		}
		for i, part := range parts {
			if err := s.assign(target.items[i], part); err != nil {
				return err
			}
		}
	}
	return nil
}

type withStatement struct {
	place
	bindings []argument
	body     []statement
}

func (w *withStatement) run(r *renderer, s *scope) error {
	inner := s.child()
	for _, b := range w.bindings {
		v, err := r.lenient(b.value, s)
		if err != nil {
			return err
		}
		inner.set(b.name, v)
	}
	return r.run(w.body, inner)
}

// macroStatement defines a macro. As an expression it is the body of a call block.
type macroStatement struct {
	place
	name       string
	parameters []argument
	body       []statement
}

func (m *macroStatement) run(r *renderer, s *scope) error {
	macro, err := m.evaluate(r, s)
	s.set(m.name, macro)
	return err
}

func (m *macroStatement) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	return function(m.name, func(a arguments) (starlark.Value, error) {
		inner := s.child()
		if err := m.bind(r, inner, a); err != nil {
			return nil, err
		}
		return r.capture(func() error { return r.run(m.body, inner) })
	}), nil
}

func (m *macroStatement) bind(r *renderer, s *scope, a arguments) error {
	values := make([]starlark.Value, len(m.parameters))
	var caller starlark.Value
	var pairs []any
	for i, parameter := range m.parameters {
		pairs = append(pairs, parameter.name+"?", &values[i])
	}
	if err := a.unpack(append(pairs, "caller?", &caller)...); err != nil {
		return err
	}
	if len(a.positional) > len(values) {
		return fmt.Errorf("%s: got %d arguments, want at most %d", m.name, len(a.positional), len(values))
	}
	if caller != nil {
		s.set("caller", caller)
	}
	for i, parameter := range m.parameters {
		var err error
		switch {
		case values[i] != nil:
		case parameter.value == nil:
			values[i] = undefined{name: parameter.name}
		default:
			if values[i], err = r.lenient(parameter.value, s); err != nil {
				return err
			}
		}
		s.set(parameter.name, values[i])
	}
	return nil
}
