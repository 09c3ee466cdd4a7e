package jinja

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

type expression interface {
	at() place
	evaluate(*renderer, *scope) (starlark.Value, error)
}

// describe names an expression in an error, by its source and never its value.
func describe(x expression) string {
	switch x := x.(type) {
	case *constant:
		return x.value.String()
	case *variable:
		return x.name
	case *attribute:
		return describe(x.x) + "." + x.name
	case *subscript:
		return describe(x.x) + "[" + describe(x.key) + "]"
	case *call:
		return describe(x.function) + "(...)"
	}
	return "(...)"
}

type constant struct {
	place
	value starlark.Value
}

func (c *constant) evaluate(*renderer, *scope) (starlark.Value, error) { return c.value, nil }

type variable struct {
	place
	name string
}

func (v *variable) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	if found := s.get(v.name); found != nil {
		return found, nil
	}
	if found := r.globals[v.name]; found != nil {
		return found, nil
	}
	config, _ := s.get("config").(*starlark.Dict)
	if config != nil && slices.Contains(config.Keys(), starlark.Value(starlark.String(v.name))) {
		return undefined{name: v.name, hint: "did you mean config." + v.name + "?"}, nil
	}
	return undefined{name: v.name}, nil
}

// sequence is a list or a tuple.
type sequence struct {
	place
	items []expression
	tuple bool
}

func (q *sequence) evaluate(r *renderer, s *scope) (_ starlark.Value, err error) {
	values := make(starlark.Tuple, len(q.items))
	for i, item := range q.items {
		if values[i], err = r.value(item, s); err != nil {
			return nil, err
		}
	}
	if q.tuple {
		return values, sandbox.ChargeTuple(r.thread, values)
	}
	return starlark.NewList(values), nil
}

type dictionary struct {
	place
	entries [][2]expression
}

func (d *dictionary) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	dict := starlark.NewDict(len(d.entries))
	for _, entry := range d.entries {
		key, value, err := r.pair(entry[0], entry[1], s)
		if err != nil {
			return nil, err
		}
		if err := dict.SetKey(key, value); err != nil {
			return nil, err
		}
	}
	return dict, nil
}

func (r *renderer) pair(a, b expression, s *scope) (x, y starlark.Value, err error) {
	if x, err = r.value(a, s); err == nil {
		y, err = r.value(b, s)
	}
	return x, y, err
}

type attribute struct {
	place
	x    expression
	name string
}

func (a *attribute) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	v, err := r.lenient(a.x, s)
	if _, missing := v.(undefined); missing || err != nil {
		return v, err
	}
	if found := member(v, starlark.String(a.name)); found != nil {
		return found, nil
	}
	dict, _ := v.(*starlark.Dict)
	return undefined{name: describe(a), dict: dict, key: a.name}, nil
}

type subscript struct {
	place
	x, key expression
}

func (u *subscript) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	v, err := r.lenient(u.x, s)
	if _, missing := v.(undefined); missing || err != nil {
		return v, err
	}
	key, err := r.value(u.key, s)
	if err != nil {
		return nil, err
	}
	if found := member(v, key); found != nil {
		return found, nil
	}
	return undefined{name: describe(u)}, nil
}

// member returns v's key, attribute or item, or nil if it has none.
func member(v, key starlark.Value) starlark.Value {
	if name, ok := key.(starlark.String); ok {
		found, _ := sandbox.Attr(v, string(name))
		return found
	}
	if m, ok := v.(starlark.Mapping); ok {
		if found, ok, _ := m.Get(key); ok {
			return found
		}
		return nil
	}
	list, ok := characters(v).(starlark.Indexable)
	i, err := starlark.AsInt32(key)
	if !ok || err != nil || i < -list.Len() || i >= list.Len() {
		return nil
	}
	return list.Index((i + list.Len()) % list.Len())
}

type slice struct {
	place
	x      expression
	bounds [3]expression // start, stop and step; nil where left out
}

func (c *slice) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	v, err := r.value(c.x, s)
	if err != nil {
		return nil, err
	}
	list, ok := characters(v).(starlark.Sliceable)
	if !ok {
		return nil, fmt.Errorf("cannot slice %s", v.Type())
	}
	step, err := c.bound(r, s, 2, 1)
	if err != nil {
		return nil, err
	} else if step == 0 {
		return nil, errors.New("a slice's step cannot be zero")
	}
	n := list.Len()
	low, high, ends := 0, n, [2]int{0, n}
	if step < 0 {
		low, high, ends = -1, n-1, [2]int{n, -n - 1}
	}
	for i := range ends {
		if ends[i], err = c.bound(r, s, i, ends[i]); err != nil {
			return nil, err
		}
		if ends[i] < 0 {
			ends[i] += n
		}
		ends[i] = min(max(ends[i], low), high)
	}
	if step > 0 {
		ends[1] = max(ends[0], ends[1])
	}
	part := list.Slice(ends[0], ends[1], step)
	if _, wasText := v.(starlark.String); wasText {
		return join(part.(starlark.Tuple), "")
	}
	return part, nil
}

func (c *slice) bound(r *renderer, s *scope, i, fallback int) (int, error) {
	if c.bounds[i] == nil {
		return fallback, nil
	}
	v, err := r.value(c.bounds[i], s)
	if err != nil || v == starlark.None {
		return fallback, err
	}
	return starlark.AsInt32(v)
}

type conditional struct {
	place
	then, condition, otherwise expression
}

func (c *conditional) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	holds, err := r.holds(c.condition, s)
	switch {
	case err != nil:
		return nil, err
	case holds:
		return r.lenient(c.then, s)
	case c.otherwise == nil:
		return starlark.String(""), nil
	}
	return r.lenient(c.otherwise, s)
}

// capture is the text of a `set` or `filter` block.
type capture struct {
	place
	body []statement
}

func (c *capture) evaluate(r *renderer, s *scope) (starlark.Value, error) {
	return r.capture(func() error { return r.run(c.body, s.child()) })
}
