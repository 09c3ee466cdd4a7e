package site

import (
	"maps"
	"path"
	"slices"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

// Node is a machine that the site describes. Nothing in it comes from the machine.
type Node struct {
	Name       string
	SiteID     string   // the ID of its site
	Role       string   // "" if it has none
	Groups     []string // in the order that their layers merge
	Labels     map[string]string
	Modules    []string // in the order they apply, with those they require
	Deployment Deployment
	Schedule   *Schedule // nil if it has none
	Pos        problem.Pos

	// identity is the map of its role, groups, labels and modules, as data.
	identity *yamltree.Value
}

func (l *loader) readNodes() {
	names := map[string]bool{}
	for stem, ly := range l.layers {
		if ly.scope == scopeNode {
			names[path.Base(stem)] = true
		}
		if p := ly.parts[keyModules]; p != nil && len(p.queries) == 0 {
			for _, item := range p.value.AsList() {
				_, err := l.asModule(item)
				l.problems.Add(err)
			}
		}
	}
	r := l.Resolver(nil)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		n, err := l.readNode(r, name)
		if err == nil {
			err = l.markRead(n)
		}
		if l.omit(err); err == nil {
			l.nodes, l.byName[name] = append(l.nodes, n), n
		}
	}
}

// ownLayers returns the layers that set a node's identity: the files of its role and its groups, and its own.
func (s *Site) ownLayers(n *Node) []*layer {
	layers := []*layer{s.layers[rolesDir+"/"+n.Role]}
	for _, group := range n.Groups {
		layers = append(layers, s.layers[groupsDir+"/"+group])
	}
	layers = append(layers, s.layers[snapshot.ClassifierDir+"/"+n.Name], s.layers[nodesDir+"/"+n.Name])
	return slices.DeleteFunc(layers, func(ly *layer) bool { return ly == nil })
}

func (l *loader) readNode(r *Resolver, name string) (*Node, error) {
	n := &Node{Name: name, SiteID: l.ID}
	own := l.ownLayers(n)
	n.Pos = problem.Pos{File: own[len(own)-1].file}
	if !IsNodeName(name) {
		return nil, problem.Errorf(n.Pos, "%q cannot name a node", name).Hint("use letters, digits and _ . - :")
	}
	var identity []yamltree.Entry
	finish := func(key string) *yamltree.Value { return r.mergeBare(l.ownLayers(n), key).finish(&l.problems) }
	add := func(key string, v *yamltree.Value) {
		if !v.IsNull() {
			identity = append(identity, yamltree.Entry{Key: key, Pos: v.Pos, Value: v})
		}
	}

	if role := finish(keyRole); !role.IsNull() {
		var err error
		if n.Role, err = l.asRole(role); err != nil {
			return nil, err
		}
		add(keyRole, yamltree.NewText(role.Pos, n.Role))
	}
	if l.hasGroups() {
		groups, err := l.readGroups(n, finish(keyGroups))
		if err != nil {
			return nil, err
		}
		add(keyGroups, groups)
	}
	add(keyLabels, asTexts(finish(keyLabels)))
	n.Labels = fields{Value: yamltree.NewMap(n.Pos, identity), problems: &l.problems}.labels(keyLabels)
	add(keyModules, l.readModules(n, finish(keyModules)))
	n.identity = yamltree.NewMap(n.Pos, identity)
	return n, nil
}

// asTexts returns a map whose scalars are all text: a label "1" is not a number.
func asTexts(v *yamltree.Value) *yamltree.Value {
	if !v.Is(yamltree.Map) {
		return v
	}
	entries := slices.DeleteFunc(slices.Clone(v.Entries), func(e yamltree.Entry) bool { return e.Value.IsNull() })
	for i, e := range entries {
		if e.Value.Is(yamltree.Scalar) {
			entries[i].Value = yamltree.NewText(e.Value.Pos, e.Value.Text)
		}
	}
	return yamltree.NewMap(v.Pos, entries)
}

// readModules sets the node's modules from those it lists, and returns them as data.
func (l *loader) readModules(n *Node, listed *yamltree.Value) *yamltree.Value {
	var items []*yamltree.Value
	for _, item := range listed.AsList() {
		name, _ := asLine(item) // checked with its file
		n.Modules = l.withRequired(n.Modules, []string{name})
		for _, added := range n.Modules[len(items):] {
			items = append(items, yamltree.NewText(item.Pos, added))
		}
	}
	if len(items) == 0 {
		return nil
	}
	return yamltree.NewList(listed.Pos, items)
}

func (l *loader) asRole(v *yamltree.Value) (string, error) {
	if !v.Is(yamltree.Scalar) {
		return "", problem.Errorf(v.Pos, "expected the name of one role, found %s", v.Kind)
	}
	role, err := asLine(v)
	if _, known := slices.BinarySearch(l.roles, role); err == nil && !known {
		err = problem.Errorf(v.Pos, "unknown role %q", role).
			Hint("a role is a file: %s/%s.yaml", rolesDir, role).Suggest(role, l.roles)
	}
	return role, err
}

// markRead marks the layers that a node reads, and fails if one could not be parsed.
func (l *loader) markRead(n *Node) error {
	layers := l.stack(n, nil)
	for _, ly := range layers {
		for key, p := range ly.parts {
			p.used = p.used || l.modules[key] == nil || slices.Contains(n.Modules, key)
		}
	}
	for _, ly := range append(layers, l.ownLayers(n)...) {
		if ly.read = true; ly.err != nil {
			return ly.err
		}
	}
	return nil
}
