package site

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

// The top-level keys of a layer that do not name a module.
const (
	keyRole       = "role"
	keyLabels     = "labels"
	keyModules    = "modules"
	keyVars       = "vars"
	keyDeployment = "deployment"
	keySchedule   = "schedule"
)

func reservedKeys() []string {
	return []string{keyRole, keyLabels, keyModules, keyVars, keyDeployment, keySchedule}
}

// isIdentity reports whether a key says what a node is. Such keys choose its layers and
// select it, so they come only from [Site.ownLayers].
func (s *Site) isIdentity(key string) bool {
	return key == keyRole || key == keyLabels || key == keyModules || key == keyGroups && s.hasGroups()
}

// dataKeys returns the top-level keys that a node's data may have.
func (s *Site) dataKeys() []string {
	return slices.Concat(reservedKeys(), []string{keyGroups}, s.moduleNames())
}

const (
	nodesDir = dataDir + "/nodes"
	rolesDir = dataDir + "/roles"
)

// scope is which nodes a layer applies to. It limits the keys that the layer may set.
type scope uint8

const (
	scopeShared scope = iota
	scopeRole
	scopeGroup
	scopeNode
	scopeOS // chosen by the OS that a node reports
)

// layer is a data file.
type layer struct {
	file  string
	scope scope
	parts map[string]*part // by top-level key
	err   error            // why it could not be parsed
	read  bool             // by some node
}

// part is what a layer says under one top-level key.
type part struct {
	name    string
	key     problem.Pos
	value   *yamltree.Value
	queries []*query // of the lookups in it
	used    bool     // by some node that reads the layer
	// contributor is the module that gave it, or "" if somebody wrote it.
	contributor string
}

// expand returns the part's value with its lookups answered. All data passes through here
// on its way to being merged, explained or looked up, so this is where the password is hidden.
func (p *part) expand(answer func(lookup *yamltree.Value) *yamltree.Value) *yamltree.Value {
	v := p.value.Expand(answer)
	if p.name == keyDeployment {
		return hidePassword(v)
	}
	return v
}

// alone returns what a layer says under a key, as if there were no other layer.
func (ly *layer) alone(key string) *yamltree.Value {
	p := ly.parts[key]
	if p == nil {
		return nil
	}
	v, _ := yamltree.Merge(nil, p.expand(unanswered)) // the error is reported when a node's layers are merged
	return v
}

// yamlStems lists the YAML files under a folder, without their extension.
func yamlStems(fsys fs.FS, dir string) []string {
	var stems []string
	for _, name := range filesUnder(fsys, dir) {
		if stem, ok := yamltree.Stem(name); ok {
			stems = append(stems, stem)
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

// filesUnder lists the files under a folder, which need not exist.
func filesUnder(fsys fs.FS, dir string) []string {
	entries, _ := fs.ReadDir(fsys, dir) // a snapshot fails only for a folder it lacks
	var names []string
	for _, e := range entries {
		if name := path.Join(dir, e.Name()); e.IsDir() {
			names = append(names, filesUnder(fsys, name)...)
		} else {
			names = append(names, name)
		}
	}
	return names
}

func (l *loader) readLayers() {
	stems := slices.Concat(yamlStems(l.fsys, dataDir), yamlStems(l.fsys, snapshot.ClassifierDir))
	for _, stem := range stems {
		switch path.Dir(stem) {
		case rolesDir:
			l.roles = append(l.roles, path.Base(stem))
		case groupsDir:
			l.groups = append(l.groups, path.Base(stem))
		}
	}
	for _, stem := range stems {
		if stem != commonPath {
			l.layers[stem] = l.readLayer(stem)
		}
	}
	for name, m := range l.modules {
		for stem, v := range m.Defaults {
			m.layers[stem] = &layer{parts: map[string]*part{name: l.newPart(name, v)}}
		}
	}
}

func (l *loader) readLayer(stem string) *layer {
	ly := &layer{file: stem + ".yaml", parts: map[string]*part{}}
	switch path.Dir(stem) {
	case nodesDir, snapshot.ClassifierDir:
		ly.scope = scopeNode
	case rolesDir:
		ly.scope = scopeRole
	case groupsDir:
		if l.hasGroups() {
			ly.scope = scopeGroup
		}
	}
	root, err := yamltree.ReadFile(l.fsys, ly.file, "")
	if err == nil && !root.IsNull() && (root.Kind != yamltree.Map || root.Tag != "") {
		err = problem.Errorf(root.Pos, "a data file is a map with no tag, but this is %s", strings.TrimSpace(root.Kind.String()+" "+string(root.Tag))).
			Hint(`write "key: value" lines, with a space after each colon`)
	}
	if l.problems.Add(err); err != nil {
		ly.err = err
		return ly
	}
	ly.file = root.Pos.File
	if path.Dir(stem) == snapshot.ClassifierDir {
		root = fromPuppet(root)
	}
	for _, e := range root.Fields() {
		if err := l.checkKey(ly, e); err != nil {
			l.problems.Add(err)
			continue
		}
		ly.parts[e.Key] = l.newPart(e.Key, e.Value)
		ly.parts[e.Key].key = e.Pos
	}
	return ly
}

func (l *loader) checkKey(ly *layer, e yamltree.Entry) error {
	switch e.Key {
	case keyRole:
		if ly.scope != scopeNode {
			return problem.Errorf(e.Pos, "only a node's file may set role")
		}
	case keyLabels, keyModules:
		if ly.scope == scopeShared {
			return problem.Errorf(e.Pos, "only the file of a node, a role or a group may set %s", e.Key)
		}
	case keyGroups:
		if l.hasGroups() {
			return checkGroupsKey(ly, e)
		}
	case keyVars:
		if e.Value.Tag != yamltree.TagDelete && !e.Value.IsNull() && e.Value.Kind != yamltree.Map {
			return problem.Errorf(e.Value.Pos, "vars: expected a map, found %s", e.Value.Kind)
		}
	case keyDeployment, keySchedule:
	default:
		if l.modules[e.Key] == nil {
			return l.unknownKey(e)
		}
	}
	return nil
}

// unknownKey reports a key that names no module, with hints for keys from Hiera and Ansible.
func (l *loader) unknownKey(e yamltree.Entry) error {
	err := problem.Errorf(e.Pos, "unknown key %q: no module has that name", e.Key)
	module, key, flat := strings.Cut(strings.ReplaceAll(e.Key, "::", "."), ".")
	switch {
	case flat && l.modules[module] != nil:
		return err.Hint("write %q as a key under %q", key, module)
	case strings.HasPrefix(e.Key, "ssh_"), strings.HasPrefix(e.Key, "ansible_"):
		return err.Hint(`how to reach a node goes under "deployment", as ssh_host, ssh_user and so on`)
	case e.Key == "classes":
		return err.Hint(`list what a node runs under "modules"`)
	}
	return err.Hint(`a module's config goes under its name, and free-form data under "vars"`).
		Suggest(e.Key, l.dataKeys())
}

// newPart prepares what a layer says under a key, and checks the lookups in it.
func (l *loader) newPart(key string, v *yamltree.Value) *part {
	p := &part{name: key, value: wrapLists(v, l.schemaOf(key))}
	p.value.Walk(func(lookup *yamltree.Value) {
		if lookup.Kind != yamltree.Lookup {
			return
		}
		q := l.readQuery(lookup)
		p.queries = append(p.queries, q)
		if l.isIdentity(key) {
			l.problems.Add(problem.Errorf(lookup.Pos, "%s cannot be looked up, since lookups choose nodes by it", key))
		} else if q.readsFacts() && (key == keyDeployment || key == keySchedule) {
			l.problems.Add(problem.Errorf(lookup.Pos, "%s cannot look up facts, since a node may lie", key))
		}
	})
	return p
}

func (l *loader) schemaOf(key string) *yamltree.Value {
	if m := l.modules[key]; m != nil {
		return m.Schema
	}
	return l.reserved.Get(key)
}
