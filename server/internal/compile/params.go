package compile

import (
	"errors"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/schema"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// ReadCall returns the task that a caller asks for, with params that meet its schema. It marks
// as secret those of the call's params that the schema says are.
func (c *Compiler) ReadCall(call *suilv1.TaskCall) (*Task, error) {
	declared, err := c.Task(call.GetName(), problem.Pos{})
	if err != nil {
		return nil, err
	}
	s, err := declared.ParamsSchema()
	if err != nil {
		return nil, err
	}
	var names []string
	given := map[string][]*suilv1.Param{}
	for _, p := range call.GetParams() {
		if given[p.GetName()] == nil {
			names = append(names, p.GetName())
		}
		given[p.GetName()] = append(given[p.GetName()], p)
	}
	var entries []yamltree.Entry
	var problems problem.List
	for _, name := range names {
		value, err := readParam(s.Key(name), given[name])
		problems.Add(problem.Prefix(declared.Name+"."+name, err))
		entries = append(entries, yamltree.Entry{Key: name, Value: value})
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	t := &Task{Name: declared.Name, Params: yamltree.NewMap(problem.Pos{}, entries)}
	return t, c.CheckTask(t, problem.Pos{})
}

// CheckTask reports an unknown task, at pos, and params that do not meet its schema.
func (c *Compiler) CheckTask(t *Task, pos problem.Pos) error {
	declared, err := c.Task(t.Name, pos)
	if err == nil {
		_, err = typeParams(declared, t.Params, c.vault.lenient)
	}
	return err
}

// readParam returns the value of a param that was given once or several times. It is
// text, unless the key takes only a list or a map and the text is written as one.
func readParam(key schema.Key, given []*suilv1.Param) (*yamltree.Value, error) {
	isSecret := key.WriteOnly || slices.ContainsFunc(given, (*suilv1.Param).GetSecret)
	var items []*yamltree.Value
	for _, p := range given {
		p.Secret = isSecret
		items = append(items, &yamltree.Value{Kind: yamltree.Scalar, Text: p.GetValue()})
	}
	value := items[0]
	switch text := strings.TrimSpace(value.Text); {
	case len(items) > 1 && key.Types != nil && !slices.Contains(key.Types, "array"):
		return nil, problem.Errorf(problem.Pos{}, "it is given %d times, and takes one value", len(items))
	case len(items) > 1:
		value = yamltree.NewList(problem.Pos{}, items)
	case key.Structured() && (strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{")):
		var err error
		if value, err = parseStructure(text); err != nil { // The reason may quote a secret.
			return nil, problem.Errorf(problem.Pos{}, "it starts as a list or a map, and is not one").
				Hint(`write it as JSON, such as ["a", "b"], or give the param once for each item`)
		}
	}
	if isSecret {
		value = concealed(value)
	}
	return value, nil
}

// parseStructure reads YAML that holds only data. A caller must not be able to have a
// secret opened, or a lookup answered, that the site does not give to the task.
func parseStructure(text string) (*yamltree.Value, error) {
	parsed, err := yamltree.Parse("", []byte(text))
	parsed.Walk(func(v *yamltree.Value) {
		if v.Pos = (problem.Pos{}); v.Tag != "" || v.Is(yamltree.Secret) || v.Is(yamltree.Lookup) {
			err = errors.New("it has a tag")
		}
		for i := range v.Entries {
			v.Entries[i].Pos = problem.Pos{}
		}
	})
	return parsed, err
}

// concealed returns a copy of v in which every scalar is a secret.
func concealed(v *yamltree.Value) *yamltree.Value {
	return v.MapLeaves(func(leaf *yamltree.Value) *yamltree.Value {
		if leaf.Kind == yamltree.Secret {
			return leaf
		}
		return &yamltree.Value{Kind: yamltree.Secret, Unencrypted: true, Pos: leaf.Pos, Text: leaf.Text}
	})
}

// typeParams checks params against a task's schema, and fills in its defaults.
func typeParams(t *module.Task, params *yamltree.Value, typer *schema.Typer) (schema.Typed, error) {
	s, err := t.ParamsSchema()
	if err != nil {
		return schema.Typed{}, err
	}
	if params.Is(yamltree.Map) {
		entries := slices.Clone(params.Entries)
		for i, e := range entries {
			if s.Key(e.Key).WriteOnly {
				entries[i].Value = concealed(e.Value)
			}
		}
		params = yamltree.NewMap(params.Pos, entries)
	}
	return typer.Config(s, t.Name, params, t.Pos)
}
