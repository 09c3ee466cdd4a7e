package jinja

import (
	"errors"
	"fmt"
	"io/fs"

	"go.starlark.net/starlark"
)

// find loads the template that x names, or the first there is of a list of names.
func (r *renderer) find(x expression, s *scope) (*Template, error) {
	v, err := r.value(x, s)
	if err != nil {
		return nil, err
	}
	names := []starlark.Value{v}
	if _, several := v.(starlark.Sequence); several {
		names, _ = items(v)
	}
	missing := fmt.Errorf("no template is named: %w", fs.ErrNotExist)
	for _, name := range names {
		name, ok := starlark.AsString(name)
		if !ok {
			return nil, errors.New("a template's name must be a string")
		}
		t, err := r.load(x.at().file, name)
		if !errors.Is(err, fs.ErrNotExist) {
			return t, err
		}
		missing = err
	}
	return nil, missing
}

// inherit returns the scope for another template: inside s, or on its own.
func (s *scope) inherit(withContext bool) *scope {
	if withContext {
		return s.child()
	}
	return &scope{}
}

type includeStatement struct {
	place
	names                 expression
	optional, withContext bool
}

func (i *includeStatement) run(r *renderer, s *scope) error {
	t, err := r.find(i.names, s)
	if i.optional && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return r.nested(func() error { return r.render(t, s.inherit(i.withContext)) })
}

// importStatement binds either a whole template to alias, or some of its members.
type importStatement struct {
	place
	name        expression
	alias       string
	members     [][2]string // name and alias
	withContext bool
}

func (i *importStatement) run(r *renderer, s *scope) error {
	t, err := r.find(i.name, s)
	if err != nil {
		return err
	}
	inner := s.inherit(i.withContext)
	if _, err := r.capture(func() error { return r.render(t, inner) }); err != nil {
		return err
	}
	exports := &namespace{"namespace", scope{bindings: inner.bindings}}
	if i.alias != "" {
		s.set(i.alias, exports)
	}
	for _, member := range i.members {
		v := exports.get(member[0])
		if v == nil {
			return fmt.Errorf("%s does not define %q", t.file, member[0])
		}
		s.set(member[1], v)
	}
	return nil
}

type extendsStatement struct {
	place
	name expression
}

func (e *extendsStatement) run(r *renderer, s *scope) (err error) {
	if r.page.parent != nil {
		return errors.New("a template can extend only one other")
	}
	r.page.parent, err = r.find(e.name, s)
	r.out = nil
	return err
}

type blockStatement struct {
	place
	name   string
	scoped bool
	body   []statement
}

func (b *blockStatement) run(r *renderer, s *scope) error {
	if r.page.parent != nil {
		return nil // the parent places it
	}
	bodies := r.page.blocks[b.name]
	if bodies == nil {
		bodies = []*blockStatement{b} // in a macro imported from another template
	}
	if !b.scoped {
		s = r.page.scope
	}
	return r.nested(func() error { return r.block(bodies, s) })
}

func (r *renderer) block(bodies []*blockStatement, s *scope) error {
	inner := s.child()
	inner.set("super", function("super", func(arguments) (starlark.Value, error) {
		if len(bodies) == 1 {
			return nil, fmt.Errorf("no parent has a block %q", bodies[0].name)
		}
		return r.capture(func() error { return r.block(bodies[1:], s) })
	}))
	return r.run(bodies[0].body, inner)
}
