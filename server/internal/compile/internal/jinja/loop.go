package jinja

import (
	"errors"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// Break and continue are returned to their loop as errors.
var (
	errBreak    = errors.New("break")
	errContinue = errors.New("continue")
)

type jumpStatement struct {
	place
	leave bool
}

func (j *jumpStatement) run(*renderer, *scope) error {
	if j.leave {
		return errBreak
	}
	return errContinue
}

type forStatement struct {
	place
	target, items, condition expression
	recursive                bool
	body, otherwise          []statement
}

func (f *forStatement) run(r *renderer, s *scope) error {
	v, err := r.value(f.items, s)
	if err != nil {
		return err
	}
	return f.iterate(r, s, v, 0)
}

func (f *forStatement) iterate(r *renderer, s *scope, v starlark.Value, depth int) error {
	chosen, err := f.choose(r, s, v)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		return r.run(f.otherwise, s.child())
	}
	l := &loop{Opaque: "loop", items: chosen, depth: depth}
	if f.recursive {
		l.recur = func(v starlark.Value) (starlark.Value, error) {
			return r.capture(func() error { return f.iterate(r, s, v, depth+1) })
		}
	}
	for i, item := range chosen {
		l.index = i
		inner := s.child()
		inner.set("loop", l)
		if err := inner.assign(f.target, item); err != nil {
			return err
		}
		if err := r.run(f.body, inner); errors.Is(err, errBreak) {
			break
		} else if err != nil && !errors.Is(err, errContinue) {
			return err
		}
	}
	return nil
}

// choose returns the items that pass the loop's condition.
func (f *forStatement) choose(r *renderer, s *scope, v starlark.Value) ([]starlark.Value, error) {
	all, err := items(v)
	if err != nil {
		return nil, err
	}
	if err := sandbox.Spend(r.thread, len(all)); err != nil || f.condition == nil {
		return all, err
	}
	inner := s.child()
	return keep(all, func(item starlark.Value) (bool, error) {
		if err := inner.assign(f.target, item); err != nil {
			return false, err
		}
		return r.holds(f.condition, inner)
	})
}

// loop is the `loop` variable inside a for statement.
type loop struct {
	sandbox.Opaque
	items        []starlark.Value
	index, depth int
	lastChange   starlark.Value
	recur        func(starlark.Value) (starlark.Value, error)
}

func (l *loop) AttrNames() []string { return nil }

func (l *loop) Attr(name string) (starlark.Value, error) {
	switch name {
	case "index":
		return starlark.MakeInt(l.index + 1), nil
	case "index0":
		return starlark.MakeInt(l.index), nil
	case "revindex":
		return starlark.MakeInt(len(l.items) - l.index), nil
	case "revindex0":
		return starlark.MakeInt(len(l.items) - l.index - 1), nil
	case "first":
		return starlark.Bool(l.index == 0), nil
	case "last":
		return starlark.Bool(l.index == len(l.items)-1), nil
	case "length":
		return starlark.MakeInt(len(l.items)), nil
	case "depth":
		return starlark.MakeInt(l.depth + 1), nil
	case "depth0":
		return starlark.MakeInt(l.depth), nil
	case "previtem":
		return l.item(l.index - 1), nil
	case "nextitem":
		return l.item(l.index + 1), nil
	case "cycle":
		return function(name, l.cycle), nil
	case "changed":
		return function(name, l.changed), nil
	}
	return nil, nil
}

func (l *loop) item(i int) starlark.Value {
	if i < 0 || i >= len(l.items) {
		return nil
	}
	return l.items[i]
}

func (l *loop) cycle(a arguments) (starlark.Value, error) {
	if len(a.positional) == 0 {
		return nil, errors.New("cycle needs something to cycle through")
	}
	return a.positional[l.index%len(a.positional)], nil
}

func (l *loop) changed(a arguments) (starlark.Value, error) {
	last := l.lastChange
	if l.lastChange = a.positional; last == nil {
		return starlark.True, nil
	}
	same, err := sandbox.Compare(syntax.EQL, last, a.positional)
	return starlark.Bool(!same), err
}

func (l *loop) Name() string { return "loop" }

func (l *loop) CallInternal(_ *starlark.Thread, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	if l.recur == nil || len(args) != 1 {
		return nil, errors.New("loop(items) works only in a loop marked `recursive`")
	}
	return l.recur(args[0])
}
