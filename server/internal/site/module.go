package site

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Module is what a site needs to know of a module.
type Module struct {
	Name     string
	Requires []*yamltree.Value // the names of other modules
	Defaults Defaults
	// Schema is the JSON Schema of its config. See [wrapLists] for why merging needs it.
	Schema *yamltree.Value
}

// Defaults are a module's own layers, by path without the extension.
type Defaults map[string]*yamltree.Value

const defaultsPath = "defaults"

// ReadDefaults reads defaults.yaml and the layers under os/ in a module's folder. In
// positions, that folder is called shownAs.
func ReadDefaults(moduleFS fs.FS, shownAs string) (Defaults, error) {
	defaults := Defaults{}
	var problems problem.List
	for _, stem := range append(yamlStems(moduleFS, "os"), defaultsPath) {
		v, err := yamltree.ReadFile(moduleFS, stem+".yaml", shownAs)
		if problems.Add(err); v != nil {
			defaults[stem] = v
		}
	}
	return defaults, problems.Err()
}

// defaultsPaths lists the layers of a module that apply on os, lowest first.
func defaultsPaths(os *suilv1.OperatingSystem) []string {
	paths := []string{defaultsPath}
	if family := plainWord(os.GetFamily()); family != "" {
		paths = append(paths, path.Join("os", family))
		if release := plainWord(os.GetRelease()); release != "" {
			paths = append(paths, path.Join("os", family, release))
		}
	}
	return paths
}

// Configure merges config over the module's defaults for os and what is contributed to it,
// outside any site. Lookups find nothing there.
func (m Module) Configure(config *yamltree.Value, os *suilv1.OperatingSystem, contributed ...Contributed) (*yamltree.Value, error) {
	var layers []*yamltree.Value
	for _, stem := range defaultsPaths(os) {
		layers = append(layers, m.Defaults[stem])
	}
	for _, c := range contributed {
		if c.To == m.Name {
			layers = append(layers, c.Value)
		}
	}
	var merged *yamltree.Value
	for _, v := range append(layers, config) {
		var err error
		if merged, err = yamltree.Merge(merged, wrapLists(v, m.Schema).Expand(unanswered)); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// Reserved reports whether a word cannot name a module, because it already has a meaning in a
// node's data or in a lookup's field.
func Reserved(word string) bool {
	return slices.Contains(reservedKeys(), word) || word == fieldFacts || word == fieldName
}

type module struct {
	Module
	layers   map[string]*layer // from Defaults
	requires []string          // those that exist, less any that would close a cycle
}

func (l *loader) addModules(modules []Module) {
	for _, m := range modules {
		if Reserved(m.Name) {
			l.problems.Add(problem.Errorf(problem.Pos{File: path.Join("modules", m.Name)}, "%q is a reserved word, and cannot name a module", m.Name))
			continue
		}
		l.modules[m.Name] = &module{Module: m, layers: map[string]*layer{}}
	}
	linked := map[string]bool{}
	for _, name := range l.moduleNames() {
		l.link(l.modules[name], nil, linked)
	}
}

// link checks what m requires, depth first. The chain holds the modules that led to it.
func (l *loader) link(m *module, chain []string, linked map[string]bool) {
	if linked[m.Name] {
		return
	}
	linked[m.Name] = true
	chain = append(chain, m.Name)
	for _, v := range m.Requires {
		name, err := l.asModule(v)
		if i := slices.Index(chain, name); err == nil && i >= 0 {
			err = problem.Errorf(v.Pos, "modules require each other in a cycle: %s -> %s", strings.Join(chain[i:], " -> "), name)
		}
		if l.problems.Add(err); err == nil {
			m.requires = append(m.requires, name)
			l.link(l.modules[name], chain, linked)
		}
	}
}

func (s *Site) moduleNames() []string { return slices.Sorted(maps.Keys(s.modules)) }

func (s *Site) asModule(v *yamltree.Value) (string, error) {
	name, err := asLine(v)
	if err == nil && s.modules[name] == nil {
		err = problem.Errorf(v.Pos, "unknown module %q", name).
			Hint("`suilctl modules` lists them").Suggest(name, s.moduleNames())
	}
	return name, err
}

// withRequired appends the named modules to order, each once and after those it requires.
func (s *Site) withRequired(order, names []string) []string {
	for _, name := range names {
		if m := s.modules[name]; m != nil && !slices.Contains(order, name) {
			order = append(s.withRequired(order, m.requires), name)
		}
	}
	return order
}
