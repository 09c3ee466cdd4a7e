// Package jinja renders Jinja templates over Starlark values, so that a module's program and
// its templates share their data, their helpers and their limits.
//
// It follows Jinja2 with StrictUndefined, trim_blocks and keep_trailing_newline, and reads
// files only through its caller. docs/reference/templates.md lists the differences. The tests
// compare everything else with Jinja2's own output.
package jinja

import (
	"errors"
	"strings"

	"go.starlark.net/starlark"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
)

// Engine parses templates. It is safe for concurrent use.
type Engine struct {
	filters map[string]filter
	tests   map[string]filter
	globals starlark.StringDict
}

// New returns an engine with Jinja's own filters and the given helpers. A helper
// is both a function and a filter, which takes its input as the first argument.
func New(helpers starlark.StringDict) *Engine {
	e := &Engine{filters: builtinFilters(), tests: builtinTests(), globals: builtinGlobals()}
	for name, helper := range helpers {
		e.globals[name] = helper
		e.filters[name] = helperFilter(helper)
	}
	return e
}

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	engine *Engine
	file   string
	body   []statement
	blocks map[string]*blockStatement
}

// Parse parses source. file is its name in errors and in calls of a Loader.
func (e *Engine) Parse(file, source string) (*Template, error) {
	if strings.HasPrefix(strings.TrimPrefix(source, "\ufeff"), "#jinja2:") {
		return nil, place{file, 1, 1}.errorf(`Ansible's "#jinja2:" line has no effect here`).Hint("remove it, and trim white space with {%%- and -%%}")
	}
	tokens, err := lex(file, source)
	if err != nil {
		return nil, err
	}
	t := &Template{engine: e, file: file, blocks: map[string]*blockStatement{}}
	if err := parse(t, tokens); err != nil {
		return nil, err
	}
	return t, nil
}

// Loader finds the template that the file `from` includes, imports or extends.
// If there is none, its error wraps fs.ErrNotExist.
type Loader func(from, name string) (*Template, error)

// Render renders the template, and counts its work against the thread's steps.
// Its error wraps a [*problem.Error].
func (t *Template) Render(thread *starlark.Thread, load Loader, values starlark.StringDict) (string, error) {
	r := &renderer{Engine: t.engine, thread: thread, load: load, out: new(strings.Builder)}
	s := &scope{}
	for name, v := range values {
		s.set(name, v)
	}
	if err := r.render(t, s.child()); err != nil {
		return "", place{file: t.file}.locate(err)
	}
	return r.out.String(), nil
}

// place is where a token, an expression or a statement stands.
type place struct {
	file         string
	line, column int
}

func (p place) at() place { return p }

func (p place) errorf(format string, args ...any) *problem.Error {
	return problem.Errorf(problem.Pos{File: p.file, Line: p.line, Column: p.column}, format, args...)
}

// locate gives err this position, unless it already has a more precise one.
func (p place) locate(err error) error {
	if _, placed := errors.AsType[*problem.Error](err); placed || err == nil || errors.Is(err, errBreak) || errors.Is(err, errContinue) {
		return err
	}
	// The cause is not wrapped: `ignore missing` must not hide a file that a nested statement lacks.
	return p.errorf("%s", err).Hint("%s", fault.HintOf(err))
}
