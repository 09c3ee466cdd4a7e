package module

import (
	"io/fs"
	"slices"
	"strings"
	"sync"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/schema"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Task is a program of a module that is applied once, on request.
type Task struct {
	// Name is the module's and its own, as in "app.migrate".
	Name        string
	Description string
	Owner       *Module
	// Program is the path of its program in the owner's folder.
	Program string
	// Pos is where it is declared, and Params is its schema as written there, or nil.
	Pos    problem.Pos
	Params *yamltree.Value
	// ParamsSchema compiles that, the first time it is asked for.
	ParamsSchema func() (*schema.Schema, error)
}

func (m *Module) readTasks(declared *yamltree.Value) error {
	if !declared.IsNull() && !declared.Is(yamltree.Map) {
		return declared.Mismatch("a map of tasks, by name")
	}
	var problems problem.List
	for _, e := range declared.Fields() {
		if !validName.MatchString(e.Key) {
			problems.Add(problem.Errorf(e.Pos, "%q cannot name a task", e.Key).Hint("use letters, digits, - and _, and start with a letter"))
			continue
		}
		t := &Task{Name: m.Name + "." + e.Key, Owner: m, Program: "tasks/" + e.Key + ".star", Pos: e.Pos, Params: e.Value.Get("params")}
		t.ParamsSchema = sync.OnceValues(func() (*schema.Schema, error) { return schema.CompileParams(t.Params) })
		problems.Add(e.Value.CheckKeys("tasks."+e.Key, "description", "params"))
		if v := e.Value.Get("description"); !v.IsNull() {
			var err error
			t.Description, err = v.AsText()
			problems.Add(err)
		}
		if _, err := fs.Stat(m.FS(), t.Program); err != nil {
			problems.Add(problem.Errorf(e.Pos, "the task %s has no program", t.Name).
				Hint("write `def resources(config, node, params)` in %s", m.File(t.Program).Name))
		}
		m.Tasks = append(m.Tasks, t)
	}
	return problems.Err()
}

// Tasks returns the tasks of every module, by name.
func (l *Library) Tasks() (all []*Task) {
	for _, m := range l.All() {
		all = append(all, m.Tasks...)
	}
	slices.SortFunc(all, func(a, b *Task) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Task returns the task of that name. Its error is placed at pos.
func (l *Library) Task(name string, pos problem.Pos) (*Task, error) {
	var known []string
	for _, t := range l.Tasks() {
		if t.Name == name {
			return t, nil
		}
		known = append(known, t.Name)
	}
	return nil, problem.Errorf(pos, "unknown task %q", name).Hint("`suilctl task list` lists them").Suggest(name, known)
}

// RunsOn reports whether the task can run on a node that has these modules.
func (t *Task) RunsOn(modules []string) bool {
	return t.Owner.Origin == suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN || slices.Contains(modules, t.Owner.Name)
}

// AsModule returns the task as a module of its own name, with its owner's folder and schema. Since its
// resources are not the owner's, neither takes what the other has marked on a node for its own.
func (t *Task) AsModule() *Module {
	m := *t.Owner
	m.Name, m.Task, m.Tasks, m.Pseudo, m.Independent = t.Name, t, nil, false, false
	return &m
}

// Main returns the program that declares the module's resources.
func (m *Module) Main() File {
	if m.Task != nil {
		return m.File(m.Task.Program)
	}
	return m.File(Program)
}

// ConfigKey returns the key of a node's data that has the module's config.
func (m *Module) ConfigKey() string {
	if m.Task != nil {
		return m.Task.Owner.Name
	}
	return m.Name
}
