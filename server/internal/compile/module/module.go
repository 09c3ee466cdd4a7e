// Package module finds a site's modules and the files that they may read, and
// installs modules from Git.
package module

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/compile/internal/schema"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site"
	"suil.dev/suil/server/internal/site/memo"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Program is the name of a module's Starlark program.
const Program = "main.star"

// Module is one module.
type Module struct {
	site.Module
	Folder
	Description string
	Origin      suilv1.ModuleOrigin
	// Independent says that a failed resource skips only those with an edge from it, not the rest of the module.
	Independent bool
	// Pseudo says that it has no program, and only stands for what it requires.
	Pseudo bool
	// Required has the modules it requires, directly or not, the nearest first.
	Required []*Module
	// ConfigSchema compiles the schema, the first time it is asked for.
	ConfigSchema func() (*schema.Schema, error)
	// Tasks are its tasks. Task is set only in what [Task.AsModule] returns.
	Tasks []*Task
	Task  *Task
}

// Library is the modules that one revision of a site can use. It is immutable.
type Library struct {
	modules map[string]*Module
	site    Folder
	// sums holds the digests of folders, by the names that they are shown as.
	sums memo.Map[string, string]
}

// Load reads the built-in modules, which may be nil, and the site's own, which replace
// built-ins of the same name. Even with an error, the library has every module.
func Load(snap *snapshot.Snapshot, builtin fs.FS) (*Library, error) {
	l := &Library{modules: map[string]*Module{}, site: Folder{fsys: snap, dir: "."}}
	var problems problem.List
	if builtin != nil {
		problems.Add(l.add(builtin, ".", "builtin", suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN))
	}
	problems.Add(l.add(snap, "modules", "modules", suilv1.ModuleOrigin_MODULE_ORIGIN_SITE))
	problems.Add(l.checkPins(snap))
	for _, m := range l.modules {
		l.require(m)
	}
	return l, problems.Err()
}

func (l *Library) add(fsys fs.FS, dir, shownAs string, origin suilv1.ModuleOrigin) error {
	entries, err := fs.ReadDir(fsys, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	failures := []error{err}
	for _, entry := range entries {
		if entry.IsDir() {
			name := entry.Name()
			m := &Module{Origin: origin, Folder: Folder{fsys, path.Join(dir, name), path.Join(shownAs, name)}}
			m.Name, l.modules[name] = name, m
			failures = append(failures, m.read())
		}
	}
	return errors.Join(failures...)
}

var validName = regexp.MustCompile(`^[a-zA-Z][\w-]*$`)

// CheckName refuses a name that could not be a folder, or a key of a data file.
func CheckName(name string, pos problem.Pos) error {
	if !validName.MatchString(name) {
		return problem.Errorf(pos, "%q cannot name a module", name).Hint("use letters, digits, - and _, and start with a letter")
	}
	if name == siteName || site.Reserved(name) {
		return problem.Errorf(pos, "%q is a reserved word, and cannot name a module", name)
	}
	return nil
}

func (m *Module) read() error {
	var problems problem.List
	problems.Add(CheckName(m.Name, problem.Pos{File: m.shownAs}))
	manifest, err := yamltree.ReadFile(m.FS(), "module.yaml", m.shownAs)
	unreadable := errors.Join(err, manifest.CheckKeys("", "description", "requires", "independent", "config", "tasks"))
	problems.Add(unreadable)
	_, noProgram := fs.Stat(m.FS(), Program)
	if m.Pseudo = noProgram != nil; m.Pseudo && manifest == nil && err == nil {
		problems.Add(problem.Errorf(problem.Pos{File: m.shownAs}, "a module needs a module.yaml or a %s", Program))
	}
	if v := manifest.Get("description"); !v.IsNull() {
		m.Description, err = v.AsText()
		problems.Add(err)
	}
	if v := manifest.Get("independent"); !v.IsNull() {
		m.Independent, err = v.AsBool()
		problems.Add(err)
	}
	m.Requires, m.Schema = manifest.Get("requires").AsList(), manifest.Get("config")
	m.ConfigSchema = sync.OnceValues(func() (*schema.Schema, error) {
		// If module.yaml could not be read, report that. Otherwise every key of the config would be called unknown.
		if m.Schema == nil && unreadable != nil {
			return nil, unreadable
		}
		return schema.Compile(m.Schema)
	})
	problems.Add(m.readTasks(manifest.Get("tasks")))
	m.Defaults, err = site.ReadDefaults(m.FS(), m.shownAs)
	problems.Add(err)
	return problems.Err()
}

// require fills in m.Required. Package site reports unknown modules and cycles.
func (l *Library) require(m *Module) {
	found := []*Module{m}
	for i := 0; i < len(found); i++ {
		for _, name := range found[i].Requires {
			if other := l.modules[name.Text]; other != nil && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	m.Required = found[1:]
}

// Get returns the module of that name, or nil.
func (l *Library) Get(name string) *Module { return l.modules[name] }

// Names returns the modules' names, sorted.
func (l *Library) Names() []string { return slices.Sorted(maps.Keys(l.modules)) }

// All returns the modules, by name.
func (l *Library) All() []*Module {
	var all []*Module
	for _, name := range l.Names() {
		all = append(all, l.modules[name])
	}
	return all
}

// Proto describes the module for the API.
func (m *Module) Proto() *suilv1.Module {
	described := &suilv1.Module{Name: m.Name, Description: m.Description, Origin: m.Origin, Pseudo: m.Pseudo}
	for _, name := range m.Requires {
		described.Requires = append(described.Requires, name.Text)
	}
	return described
}

// CheckRequires reports the unknown modules that m requires, and a cycle through it.
// Within a site, package site does so.
func (l *Library) CheckRequires(m *Module) error {
	var problems problem.List
	for _, from := range append([]*Module{m}, m.Required...) {
		for _, name := range from.Requires {
			if l.modules[name.Text] == nil {
				problems.Add(problem.Errorf(name.Pos, "unknown module %q", name.Text).Suggest(name.Text, l.Names()))
			} else if name.Text == m.Name {
				problems.Add(problem.Errorf(name.Pos, "%s requires itself, directly or through other modules", m.Name))
			}
		}
	}
	return problems.Err()
}
