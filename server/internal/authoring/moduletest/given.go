package moduletest

import (
	"errors"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"suil.dev/suil/server/internal/compile"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/yamltree"
)

// readCase reads the inputs of a case: its node, facts, config and secrets, and any task.
func readCase(m *module.Module, c *yamltree.Value) (compile.TestCase, error) {
	var problems problem.List
	text := func(v *yamltree.Value, fallback string) string {
		if v.IsNull() {
			return fallback
		}
		s, err := v.AsText()
		problems.Add(err)
		return s
	}
	readNode := func(key, name string) site.Node {
		v := c.Get(key)
		problems.Add(v.CheckKeys(key, "name", "role", "groups", "labels", "vars"))
		n := site.Node{Name: text(v.Get("name"), name), Role: text(v.Get("role"), ""), Labels: map[string]string{}, Pos: c.Pos}
		for _, group := range v.Get("groups").AsList() {
			n.Groups = append(n.Groups, text(group, ""))
		}
		for _, label := range v.Get("labels").Fields() {
			n.Labels[label.Key] = text(label.Value, "")
		}
		return n
	}
	t := compile.TestCase{Module: m, Node: readNode("node", "node1"), Params: c.Get("params"), SubjectVars: c.At("subject.vars")}
	if !c.Get("subject").IsNull() {
		t.Subject = new(readNode("subject", "node2"))
	}
	var err error
	t.Task, err = readTask(m, c)
	problems.Add(err)

	t.Facts = compile.AssumedFacts(t.Node.Name, nil)
	if !c.At("facts.os").IsNull() {
		t.Facts.Os.Reset() // do not mix the case's system with the assumed Debian 12
	}
	problems.Add(fill(t.Facts.ProtoReflect(), c.Get("facts")))
	t.Collected = c.Get("collected").Proto(func(v *yamltree.Value) string { return v.Text }).GetMapValue()

	config := c.Get("config")
	for _, path := range c.Get("secrets").AsList() {
		if leaf := config.At(text(path, "")); leaf.Is(yamltree.Scalar) {
			config = withSecret(config, leaf)
		} else {
			problems.Add(problem.Errorf(path.Pos, "secrets: the config has no single value at %q", path.Text))
		}
	}
	var required []string
	for _, other := range m.Required {
		required = append(required, other.Name)
	}
	problems.Add(c.Get("modules").CheckKeys("modules", required...))
	own := []yamltree.Entry{{Key: m.Name, Value: config}, {Key: "vars", Value: c.At("node.vars")}}
	t.Data = yamltree.NewMap(c.Pos, append(own, c.Get("modules").Fields()...))
	return t, problems.Err()
}

// readTask returns the task that a case is of, or nil if it is of the module itself.
func readTask(m *module.Module, c *yamltree.Value) (*module.Task, error) {
	v := c.Get("task")
	if v.IsNull() {
		if !c.Get("params").IsNull() || !c.Get("subject").IsNull() {
			return nil, problem.Errorf(c.Pos, "params and subject are for a task").Hint("name it with `task`")
		}
		return nil, nil
	}
	name, err := v.AsText()
	if err != nil {
		return nil, err
	}
	var known []string
	for _, t := range m.Tasks {
		own := strings.TrimPrefix(t.Name, m.Name+".")
		if name == own || name == t.Name {
			return t, nil
		}
		known = append(known, own)
	}
	return nil, problem.Errorf(v.Pos, "%s has no task %q", m.Name, name).Suggest(name, known)
}

// withSecret returns v with one scalar in it made a secret.
func withSecret(v, scalar *yamltree.Value) *yamltree.Value {
	return v.MapLeaves(func(leaf *yamltree.Value) *yamltree.Value {
		if leaf == scalar {
			leaf = new(*leaf)
			leaf.Kind = yamltree.Secret
		}
		return leaf
	})
}

// fill sets the fields of the facts that v names.
func fill(m protoreflect.Message, v *yamltree.Value) error {
	fields := m.Descriptor().Fields()
	var names []string
	for i := range fields.Len() {
		names = append(names, string(fields.Get(i).Name()))
	}
	failures := []error{v.CheckKeys("facts", names...)}
	for _, e := range v.Fields() {
		switch field := fields.ByName(protoreflect.Name(e.Key)); {
		case field == nil:
		case field.IsList():
			list := m.Mutable(field).List()
			for _, item := range e.Value.AsList() {
				value, err := fact(field, list.NewElement(), item)
				list.Append(value)
				failures = append(failures, err)
			}
		case e.Value.IsNull():
			m.Clear(field)
		default:
			current := m.Get(field)
			if !m.Has(field) {
				current = m.NewField(field)
			}
			value, err := fact(field, current, e.Value)
			m.Set(field, value)
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func fact(field protoreflect.FieldDescriptor, current protoreflect.Value, v *yamltree.Value) (protoreflect.Value, error) {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return current, fill(current.Message(), v)
	case protoreflect.BoolKind:
		b, err := v.AsBool()
		return protoreflect.ValueOfBool(b), err
	case protoreflect.Int32Kind:
		n, err := v.AsInt()
		return protoreflect.ValueOfInt32(int32(n)), err
	case protoreflect.Int64Kind:
		n, err := v.AsInt()
		return protoreflect.ValueOfInt64(n), err
	}
	s, err := v.AsText()
	return protoreflect.ValueOfString(s), err
}
