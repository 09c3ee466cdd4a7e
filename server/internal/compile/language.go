package compile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/internal/helpers"
	"suil.dev/suil/server/internal/compile/internal/jinja"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site/memo"
)

// language runs the Starlark and the templates of one library of modules. It reads each
// program, template and source file once, and is safe for concurrent use.
type language struct {
	library     *module.Library
	predeclared starlark.StringDict
	jinja       *jinja.Engine

	templates memo.Map[fileRef, *jinja.Template]
	blobs     memo.Map[fileRef, *kind.Blob]

	mu       sync.Mutex
	programs map[string]*program
}

// fileRef is a file's name, as written in the file `from`.
type fileRef struct{ from, name string }

// program is a Starlark file whose top level has run.
type program struct {
	source  string
	globals starlark.StringDict // frozen
	err     error
	// unread says that it, or a file that it loads, could not be read this time.
	unread bool
	// contributes says that it has the function of that name for Suil to call.
	contributes bool
	// shadowed says that it has a helper of that name, which looks as if it were meant for Suil.
	shadowed bool
	// printed is what its top level printed, after those of the files that it loads.
	printed []*suilv1.Printed
}

func newLanguage(library *module.Library) *language {
	extensions := jinja.Extensions{Helpers: helpers.Helpers(), Filters: helpers.AnsibleFilters(), Tests: helpers.AnsibleTests()}
	extensions.Calls = starlark.StringDict{"derive": starlark.NewBuiltin("derive", derive)}
	l := &language{library: library, predeclared: sandbox.Builtins(), jinja: jinja.New(extensions), programs: map[string]*program{}}
	maps.Copy(l.predeclared, extensions.Helpers)
	maps.Copy(l.predeclared, extensions.Calls)
	for _, k := range kind.All() {
		l.predeclared[k.Name] = resourceBuiltin(&k)
	}
	l.predeclared["template"] = starlark.NewBuiltin("template", renderTemplate)
	l.predeclared["probe"] = probeModule()
	l.predeclared["SSHD_PRELUDE"] = starlark.String(kind.SSHDPrelude())
	l.predeclared.Freeze()
	return l
}

// load returns a module's main.star, or a task's program, with its top level run.
func (l *language) load(ctx context.Context, m *module.Module) *program {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.program(ctx, m.Main(), nil)
}

// main returns the globals of what load does, which must define resources unless it contributes.
func (l *language) main(ctx context.Context, m *module.Module) (starlark.StringDict, error) {
	file, parameters := m.Main(), "config, node"
	if m.Task != nil {
		parameters += ", params"
	}
	p := l.load(ctx, m)
	if p.unread {
		return nil, fault.Unavailable.Errorf("%w", p.err)
	}
	if _, ok := p.globals["resources"].(starlark.Callable); !ok && p.err == nil && (!p.contributes || m.Task != nil) {
		return nil, problem.Errorf(problem.Pos{File: file.Name}, "there is no `def resources(%s)`", parameters)
	}
	return p.globals, p.err
}

// collects reports whether a module defines collect. It fails only if the module could not
// be read this time. A mistake in the module is reported when resources is called.
func (l *language) collects(ctx context.Context, m *module.Module) (bool, error) {
	if m.Pseudo {
		return false, nil
	}
	globals, err := l.main(ctx, m)
	if fault.CodeOf(err) == fault.Unavailable {
		return false, err
	}
	return globals.Has("collect"), nil
}

// start returns where a function of a module is defined.
func (l *language) start(m *module.Module, function string) problem.Pos {
	file := m.Main().Name
	if f, ok := l.ran(file).globals[function].(*starlark.Function); ok {
		return position(f.Position())
	}
	return problem.Pos{File: file}
}

// ran returns a program that has run.
func (l *language) ran(file string) *program {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.programs[file]
}

// sources returns the text of those of a module's programs that have been loaded.
func (l *language) sources(m *module.Module) (texts []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	folder := strings.TrimSuffix(m.File(module.Program).Name, module.Program)
	for file, p := range l.programs {
		if strings.HasPrefix(file, folder) {
			texts = append(texts, p.source)
		}
	}
	return texts
}

// program runs a file once, and returns the result. loading is the chain of loads that led to it.
func (l *language) program(ctx context.Context, file module.File, loading []string) *program {
	if slices.Contains(loading, file.Name) {
		return &program{err: fmt.Errorf("the loads form a cycle: %s -> %s", strings.Join(loading, " -> "), file.Name)}
	}
	if l.programs[file.Name] == nil {
		source, err := file.Source()
		p := &program{source: string(source), err: err, unread: fault.CodeOf(err) == fault.Unavailable}
		if err == nil {
			p.globals, p.err = l.run(ctx, p, file.Name, append(loading, file.Name))
			p.findContributes()
		}
		if err := ctx.Err(); err != nil { // A later compile must not inherit the interruption.
			return &program{err: err}
		}
		if p.unread {
			return p
		}
		l.programs[file.Name] = p
	}
	return l.programs[file.Name]
}

func (l *language) run(ctx context.Context, p *program, file string, loading []string) (starlark.StringDict, error) {
	compiled, err := sandbox.Compile(file, []byte(p.source), l.predeclared)
	if err != nil {
		return nil, syntaxProblems(err, l.predeclared.Keys())
	}
	// The files that it loads run first. The thread cannot run them, since it may outlive the lock.
	loaded := map[string]*program{}
	var printed, own printout
	for i := range compiled.NumLoads() {
		name, _ := compiled.Load(i)
		if found, err := l.library.Find(file, module.Programs, name); err != nil {
			loaded[name] = &program{err: err}
		} else {
			loaded[name] = l.program(ctx, found, loading)
			p.unread = p.unread || loaded[name].unread
			printed.add(loaded[name].printed...)
		}
	}
	globals, err := sandbox.Run(ctx, func(thread *starlark.Thread) (starlark.StringDict, error) {
		own.listen(thread)
		thread.Load = func(_ *starlark.Thread, name string) (starlark.StringDict, error) {
			return loaded[name].globals, loaded[name].err
		}
		globals, err := compiled.Init(thread, l.predeclared)
		if err == nil {
			globals.Freeze()
		}
		return globals, err
	})
	printed.add(own.all()...)
	if p.printed = printed.all(); err != nil {
		return nil, locate(err, problem.Pos{File: file}).cause
	}
	return globals, nil
}

// findContributes decides whether Suil calls the program's contributes.
func (p *program) findContributes() {
	if f, ok := p.globals[contributesFunction].(*starlark.Function); ok && takesConfigAndNode(f) {
		p.contributes = isEntryPoint(p, contributesFunction)
		p.shadowed = !p.contributes && !sandbox.UsageOf([]byte(p.source), contributesFunction).Procedure
	}
}

// isEntryPoint reports whether a program defines a function that it never uses itself, except
// to print its result. One that it does use is its own helper, even if Suil knows the name.
func isEntryPoint(p *program, name string) bool {
	_, isFunction := p.globals[name].(*starlark.Function)
	return isFunction && !sandbox.UsageOf([]byte(p.source), name).Used
}

// takesConfigAndNode reports whether a function can be called with two arguments.
func takesConfigAndNode(f *starlark.Function) bool {
	named := f.NumParams()
	if f.HasVarargs() {
		named--
	}
	if f.HasKwargs() {
		named--
	}
	for i := 2; i < named; i++ {
		if f.ParamDefault(i) == nil {
			return false
		}
	}
	return named-f.NumKwonlyParams() >= 2 || f.HasVarargs()
}

// find looks for a template or a source file. If the program spells out a name that
// leads nowhere, no secret and no probe's answer had a part in that.
func (l *language) find(from string, subdir module.Subdir, name string) (module.File, error) {
	file, err := l.library.Find(from, subdir, name)
	if p := l.ran(from); err != nil && p != nil && module.Spells(p.source, name) {
		return file, certainError{err}
	}
	return file, err
}

// template is a jinja.Loader.
func (l *language) template(from, name string) (*jinja.Template, error) {
	return l.templates.Get(fileRef{from, name}, func() (*jinja.Template, error) {
		file, err := l.find(from, module.Templates, name)
		if err != nil {
			return nil, err
		}
		source, err := file.Source()
		if err != nil {
			return nil, err
		}
		parsed, err := l.jinja.Parse(file.Name, string(source))
		if err != nil {
			return nil, certainError{err}
		}
		return parsed, nil
	})
}

func (l *language) blob(from, name string) (*kind.Blob, error) {
	return l.blobs.Get(fileRef{from, name}, func() (*kind.Blob, error) {
		file, err := l.find(from, module.Files, name)
		if err != nil {
			return nil, err
		}
		return file.Blob()
	})
}

func renderTemplate(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	e, ok := thread.Local(evaluationKey).(*evaluation)
	if !ok {
		return nil, errors.New("template can be called only once resources(), collect() or contributes() runs")
	}
	var name string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, nil, 1, &name); err != nil {
		return nil, err
	}
	t, err := e.template(caller(thread).File, name)
	if err != nil {
		return nil, err
	}
	values := starlark.StringDict{"config": e.config, "node": e.node()}
	if e.params != nil {
		values["params"] = e.params
	}
	for _, pair := range kwargs {
		values[string(pair[0].(starlark.String))] = pair[1]
	}
	text, err := t.Render(thread, e.template, values)
	if err != nil {
		return nil, err
	}
	return starlark.String(text), sandbox.Charge(thread, starlark.String(text))
}

// template loads a template, and notes its source.
func (e *evaluation) template(from, name string) (*jinja.Template, error) {
	t, err := e.build.language.template(from, name)
	if err == nil && !slices.Contains(e.templates, t.Source()) {
		e.templates = append(e.templates, t.Source())
	}
	return t, err
}
