package compile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/internal/schema"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// evaluationKey is where a thread keeps its evaluation, for the builtins.
const evaluationKey = "evaluation"

// evaluation is one run of one module, with either its secrets or their digests.
type evaluation struct {
	build  *build
	module *module.Module
	typer  *schema.Typer

	config            starlark.Value // nil if the config, or a task's params, are invalid
	params            starlark.Value // nil unless it is a task
	vars, subjectVars starlark.Value // each nil until it is read
	collected         starlark.Value // nil in contributes, which runs before any probe
	// readNode says that the module has read anything of the node.
	readNode bool
	// unanswered says that collected was made up, and guessed that the module has also read it.
	unanswered, guessed bool

	// secrets are those that the module could have read so far.
	secrets []*yamltree.Value
	// locked says that the module got a stand-in for one of them.
	locked bool

	// templates holds the source of each that it has loaded.
	templates []string

	printed printout

	declaring bool
	declared  []*declaration
	size      int // of declared, in bytes
}

// evaluation types a module's config, and reports what is wrong with it.
func (b *build) evaluation(m *module.Module, typer *schema.Typer) *evaluation {
	e := &evaluation{build: b, module: m, typer: typer, collected: emptyDict()}
	typed, err := b.config(m, typer)
	if b.report(err); err == nil {
		e.config = e.accept(typed)
	}
	if m.Task != nil {
		typed, err := typeParams(m.Task, b.params, typer)
		if b.report(err); err != nil {
			e.config = nil
		}
		e.params = e.accept(typed)
	}
	return e
}

func (b *build) config(m *module.Module, typer *schema.Typer) (schema.Typed, error) {
	s, err := m.ConfigSchema()
	if err != nil {
		return schema.Typed{}, err
	}
	pos := problem.Pos{File: m.File("module.yaml").Name}
	if required := m.Schema.Get("required"); required != nil {
		pos = required.Pos
	}
	return typer.Config(s, m.ConfigKey(), b.data.Get(m.ConfigKey()), pos)
}

// accept notes the secrets in a value that the module is about to see.
func (e *evaluation) accept(typed schema.Typed) starlark.Value {
	e.secrets = append(e.secrets, typed.Secrets...)
	e.locked = e.locked || typed.StandIns
	for _, v := range typed.Secrets {
		if plaintext, err := e.build.vault.reveal(v); err == nil {
			e.build.plaintexts[plaintext] = true
		}
	}
	return typed.Value
}

// declare runs the module's resources function.
func (e *evaluation) declare(ctx context.Context) error {
	e.declaring = true
	_, err := e.call(ctx, "resources")
	return err
}

// call calls a function of the module. What goes wrong inside it is a *failure.
func (e *evaluation) call(ctx context.Context, function string) (starlark.Value, error) {
	globals, err := e.build.language.main(ctx, e.module)
	if err != nil {
		return nil, err
	}
	if e.config == nil {
		return nil, problem.Errorf(e.start(function), "the config of %s is wrong", e.module.Name)
	}
	if !globals.Has(function) { // A module that contributes needs no resources.
		return starlark.None, nil
	}
	args := starlark.Tuple{e.config, e.node()}
	if e.params != nil {
		args = append(args, e.params)
	}
	result, err := sandbox.Run(ctx, func(thread *starlark.Thread) (starlark.Value, error) {
		thread.SetLocal(evaluationKey, e)
		if e.build.offline {
			e.printed.listen(thread)
		}
		return starlark.Call(thread, globals[function], args, nil)
	})
	if err != nil {
		return nil, locate(err, e.start(function))
	}
	return result, nil
}

// start returns where a function of the module is defined.
func (e *evaluation) start(function string) problem.Pos {
	return e.build.language.start(e.module, function)
}

func emptyDict() *starlark.Dict {
	d := new(starlark.Dict)
	d.Freeze()
	return d
}

// nodeValue is the `node` that a module sees.
type nodeValue struct {
	sandbox.Opaque
	*evaluation
}

func (e *evaluation) node() nodeValue { return nodeValue{"node", e} }

func (n nodeValue) String() string { return "<node " + n.build.node.Name + ">" }

func (n nodeValue) AttrNames() []string {
	if n.module.Task != nil {
		return []string{"collected", "facts", "groups", "labels", "name", "role", "subject", "vars"}
	}
	return []string{"collected", "facts", "groups", "labels", "name", "role", "vars"}
}

func (n nodeValue) Attr(name string) (starlark.Value, error) {
	n.readNode = true
	switch {
	case name == "vars":
		return n.readVars(&n.vars, n.build.data.Get("vars"))
	case name == "facts":
		return n.build.facts, nil
	case name == "collected" && n.collected == nil:
		return nil, certainError{errors.New("contributes runs before the node is probed, so it cannot read node.collected")}
	case name == "collected":
		n.guessed = n.unanswered
		return n.collected, nil
	case name == "subject" && n.module.Task != nil:
		return n.subjectValue(), nil
	}
	return identity(n.build.node, name), nil
}

// identity returns a node's name, role, groups or labels, and nil for any other attribute.
func identity(node *site.Node, attribute string) starlark.Value {
	switch attribute {
	case "name":
		return starlark.String(node.Name)
	case "role":
		return starlark.String(node.Role)
	case "groups":
		names := make([]starlark.Value, len(node.Groups))
		for i, group := range node.Groups {
			names[i] = starlark.String(group)
		}
		groups := starlark.NewList(names)
		groups.Freeze()
		return groups
	case "labels":
		labels := starlark.NewDict(len(node.Labels))
		for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
			sandbox.Put(labels, key, starlark.String(node.Labels[key]))
		}
		labels.Freeze()
		return labels
	}
	return nil
}

// readVars types a node's vars on first use, and keeps them in read. So a secret in them is
// decrypted, and makes a module sensitive, only if the module reads them.
func (e *evaluation) readVars(read *starlark.Value, vars *yamltree.Value) (starlark.Value, error) {
	if *read != nil {
		return *read, nil
	}
	if vars.IsNull() {
		return emptyDict(), nil
	}
	typed, err := e.typer.Data("vars", vars)
	if e.build.report(err); err != nil {
		return nil, &failure{cause: problem.Errorf(vars.Pos, "the vars cannot be read"), certain: true}
	}
	*read = e.accept(typed)
	return *read, nil
}
