package compile

import (
	"slices"

	"go.starlark.net/starlark"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/sandbox"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Task is a call of a task. In a [Target] it takes the place of the node's modules.
type Task struct {
	// Name is the module's and its own, as in "app.migrate".
	Name string
	// Params is a map, or nil.
	Params *yamltree.Value
	// Subject is what the task sees as node.subject. Without one it sees None.
	Subject *Subject
}

// Subject is the node on whose behalf a task runs.
type Subject struct {
	Node string
	// Facts choose the layers of its vars. They may be nil, as in a [Target].
	Facts *suilv1.Facts
}

// Task returns the site's task of that name. Its error is placed at pos.
func (c *Compiler) Task(name string, pos problem.Pos) (*module.Task, error) {
	return c.language.library.Task(name, pos)
}

// Tasks describes the tasks that the site can use, by name.
func (c *Compiler) Tasks() ([]*suilv1.Task, error) {
	var described []*suilv1.Task
	var problems problem.List
	for _, t := range c.language.library.Tasks() {
		s, err := t.ParamsSchema()
		if problems.Add(err); err != nil {
			continue
		}
		task := &suilv1.Task{Name: t.Name, Description: t.Description, Origin: t.Owner.Origin}
		for _, k := range s.Keys() {
			param := &suilv1.TaskParam{Name: k.Name, Description: k.Description, Types: k.Types, Required: k.Required && k.Default == nil, Secret: k.WriteOnly}
			if k.Default != nil && !k.WriteOnly {
				param.DefaultValue = k.Default.Proto(c.vault.digest)
			}
			task.Params = append(task.Params, param)
		}
		described = append(described, task)
	}
	return described, problems.Err()
}

// subject is a [Subject] with its data merged.
type subject struct {
	node *site.Node
	vars *yamltree.Value
}

// readsConfig reports whether a task belongs to one of a node's modules that takes config.
func (c *Compiler) readsConfig(n *site.Node, t *Task) bool {
	declared, err := c.Task(t.Name, problem.Pos{})
	return err == nil && declared.Owner.Schema != nil && slices.Contains(n.Modules, declared.Owner.Name)
}

// beginTask makes the build one of a task.
func (c *Compiler) beginTask(b *build, t *Task, resolver *site.Resolver) error {
	declared, err := c.Task(t.Name, problem.Pos{})
	if err != nil {
		return err
	}
	if !declared.RunsOn(b.node.Modules) {
		return problem.Errorf(b.node.Pos, "%s cannot run on %s, which does not have the module %s", t.Name, b.node.Name, declared.Owner.Name).
			Hint("add it to the node's modules; only a built-in module's task runs on any node")
	}
	if s := t.Subject; s != nil {
		n, err := c.site.Node(s.Node)
		if err != nil {
			return err
		}
		config, err := resolver.Resolve(n, newFacts(n.Name, s.Facts).all.GetOs())
		if err != nil {
			return err
		}
		b.subject = &subject{node: n, vars: config.Data.Get("vars")}
	}
	return b.setTask(declared, t.Params)
}

// setTask puts a task in the place of the build's modules, and drops the data that it cannot read.
func (b *build) setTask(t *module.Task, params *yamltree.Value) (err error) {
	owner := t.Owner
	config := b.data.Get(owner.Name)
	if config == nil { // The node does not have the module.
		config, err = owner.Configure(nil, b.facts.all.GetOs())
	}
	b.task, b.params, b.modules = t, params, []*module.Module{t.AsModule()}
	b.data = yamltree.NewMap(b.node.Pos, []yamltree.Entry{{Key: "vars", Value: b.data.Get("vars")}, {Key: owner.Name, Value: config}})
	return err
}

// subjectValue is the `node.subject` that a task sees.
type subjectValue struct {
	sandbox.Opaque
	evaluation *evaluation
	*subject
}

func (e *evaluation) subjectValue() starlark.Value {
	if e.build.subject == nil {
		return starlark.None
	}
	return subjectValue{"subject", e, e.build.subject}
}

func (s subjectValue) String() string { return "<node " + s.node.Name + ">" }

func (s subjectValue) AttrNames() []string {
	return []string{"groups", "labels", "name", "role", "vars"}
}

func (s subjectValue) Attr(name string) (starlark.Value, error) {
	if name == "vars" {
		return s.evaluation.readVars(&s.evaluation.subjectVars, s.vars)
	}
	return identity(s.node, name), nil
}
