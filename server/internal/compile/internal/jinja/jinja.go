// Package jinja renders Jinja templates over Starlark values, so that a module's program and
// its templates share their data, their helpers and their limits.
//
// It follows Jinja2 as Ansible sets it up, and reads files only through its caller.
// docs/reference/templates.md lists the differences. The tests compare everything else with
// the output of Jinja2 and Ansible.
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
	calls   starlark.StringDict
}

// Extensions add to Jinja's own functions, filters and tests. A filter or a test takes its
// input as the first argument.
type Extensions struct {
	// Helpers are both functions and filters.
	Helpers starlark.StringDict
	// Calls are helpers whose names mean nothing unless they are called, so that a template
	// can have an optional variable of the same name.
	Calls starlark.StringDict
	// Filters take the place of helpers with the same names.
	Filters starlark.StringDict
	Tests   starlark.StringDict
}

// New returns an engine.
func New(x Extensions) *Engine {
	e := &Engine{filters: builtinFilters(), tests: builtinTests(), globals: builtinGlobals(), calls: x.Calls}
	for name, helper := range x.Helpers {
		e.globals[name], e.filters[name] = helper, helperFilter(helper)
	}
	for name, helper := range x.Calls {
		e.filters[name] = helperFilter(helper)
	}
	for name, f := range x.Filters {
		e.filters[name] = helperFilter(f)
	}
	for name, test := range x.Tests {
		e.tests[name] = helperFilter(test)
	}
	strict(e.filters, "default", "d", "ternary", "items", "map")
	strict(e.tests, "defined", "undefined", "sameas", "none", "true", "false", "boolean", "integer", "float", "number", "string", "mapping", "sequence")
	return e
}

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	engine *Engine
	file   string
	source string
	body   []statement
	blocks map[string]*blockStatement
	ending ending
}

// Source returns the text that the template was parsed from.
func (t *Template) Source() string { return t.source }

// ending is how a template's source ends.
type ending struct {
	newline  string
	newlines int
	// inText says that the last of them is text, which no tag has trimmed.
	inText bool
}

// apply ends the output as Ansible does: with no fewer newlines than the source, and without
// adding the source's last one to those that a value has brought.
func (e ending) apply(out string) string {
	if e.inText {
		out = strings.TrimSuffix(out, e.newline)
	}
	return out + strings.Repeat(e.newline, max(e.newlines-trailing(out, e.newline), 0))
}

func trailing(s, suffix string) (n int) {
	for ; strings.HasSuffix(s, suffix); n++ {
		s = s[:len(s)-len(suffix)]
	}
	return n
}

// Parse parses source. file is its name in errors and in calls of a Loader.
func (e *Engine) Parse(file, source string) (*Template, error) {
	tokens, ending, err := lex(file, source)
	if err != nil {
		return nil, err
	}
	t := &Template{engine: e, file: file, source: source, blocks: map[string]*blockStatement{}, ending: ending}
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
	return t.ending.apply(r.out.String()), nil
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
