package jinja

import (
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
)

// renderer is the state of one call of Render.
type renderer struct {
	*Engine
	thread *starlark.Thread
	load   Loader
	out    *strings.Builder // nil drops the output
	depth  int
	page   *page
}

// page is a template being rendered, with those it extends.
type page struct {
	scope  *scope
	parent *Template                    // set by extends, and rendered next
	blocks map[string][]*blockStatement // each block's bodies, the child's first
}

// scope holds the variables of one body. They are few, so a slice is quickest.
type scope struct {
	parent   *scope
	bindings []binding
}

type binding struct {
	name  string
	value starlark.Value
}

func (s *scope) child() *scope { return &scope{parent: s} }

func (s *scope) set(name string, v starlark.Value) {
	for i := range s.bindings {
		if s.bindings[i].name == name {
			s.bindings[i].value = v
			return
		}
	}
	s.bindings = append(s.bindings, binding{name, v})
}

func (s *scope) get(name string) starlark.Value {
	for ; s != nil; s = s.parent {
		for _, b := range s.bindings {
			if b.name == name {
				return b.value
			}
		}
	}
	return nil
}

func (r *renderer) render(t *Template, s *scope) error {
	outerPage, outerOut := r.page, r.out
	defer func() { r.page, r.out = outerPage, outerOut }()
	r.page = &page{scope: s, blocks: map[string][]*blockStatement{}}
	for generation := 0; t != nil; generation++ {
		if generation > sandbox.MaxDepth {
			return sandbox.ErrDepth
		}
		for name, b := range t.blocks {
			r.page.blocks[name] = append(r.page.blocks[name], b)
		}
		r.page.parent, r.out = nil, outerOut
		if err := r.run(t.body, s); err != nil {
			return err
		}
		t = r.page.parent
	}
	return nil
}

func (r *renderer) run(body []statement, s *scope) error {
	for _, st := range body {
		err := sandbox.Spend(r.thread, 1)
		if err == nil {
			err = st.run(r, s)
		}
		if err != nil {
			return st.at().locate(err)
		}
	}
	return nil
}

// nested runs something that can recur: a macro, an include, a recursive loop.
func (r *renderer) nested(f func() error) error {
	if r.depth >= sandbox.MaxDepth {
		return sandbox.ErrDepth
	}
	r.depth++
	defer func() { r.depth-- }()
	return f()
}

// capture returns what f writes.
func (r *renderer) capture(f func() error) (starlark.Value, error) {
	outer := r.out
	defer func() { r.out = outer }()
	out := new(strings.Builder)
	r.out = out
	if err := r.nested(f); err != nil {
		return nil, err
	}
	captured := starlark.String(out.String())
	return captured, sandbox.Charge(r.thread, captured)
}

func (r *renderer) write(text string) error {
	if r.out == nil {
		return nil
	}
	if r.out.Len()+len(text) > sandbox.MaxText {
		return sandbox.ErrText
	}
	r.out.WriteString(text)
	return nil
}

// lenient evaluates an expression whose result may be undefined.
func (r *renderer) lenient(x expression, s *scope) (starlark.Value, error) {
	r.thread.Steps++
	v, err := x.evaluate(r, s)
	if err != nil {
		return nil, x.at().locate(err)
	}
	return v, nil
}

// value evaluates an expression whose result must be defined.
func (r *renderer) value(x expression, s *scope) (starlark.Value, error) {
	v, err := r.lenient(x, s)
	if u, ok := v.(undefined); ok {
		return nil, x.at().locate(u.err())
	}
	return v, err
}

func (r *renderer) holds(condition expression, s *scope) (bool, error) {
	v, err := r.value(condition, s)
	return err == nil && bool(v.Truth()), err
}
