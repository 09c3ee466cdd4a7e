package site

import (
	"fmt"
	"path"
	"slices"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

const (
	keyGroups = "groups"
	groupsDir = dataDir + "/groups"
)

// hasGroups reports whether the key "groups" lists a node's groups. It is not a reserved
// word: in a site that has a module of that name, it holds that module's config.
func (s *Site) hasGroups() bool { return s.modules[keyGroups] == nil }

// checkGroupsKey refuses a list of groups in a layer that is chosen after the groups are known.
func checkGroupsKey(ly *layer, e yamltree.Entry) error {
	if ly.scope == scopeNode || ly.scope == scopeRole {
		return nil
	}
	err := problem.Errorf(e.Pos, "only the file of a node or of a role may set groups")
	if ly.scope == scopeGroup {
		return err.Hint("groups do not nest: list both where this one is listed")
	}
	return err
}

// readGroups sets the node's groups from those it lists, and returns them as data.
// A group that is listed twice keeps its first place.
func (l *loader) readGroups(n *Node, listed *yamltree.Value) (*yamltree.Value, error) {
	var items []*yamltree.Value
	var problems problem.List
	for _, item := range listed.AsList() {
		name, err := l.asGroup(item)
		if problems.Add(err); err == nil && !slices.Contains(n.Groups, name) {
			n.Groups, items = append(n.Groups, name), append(items, yamltree.NewText(item.Pos, name))
		}
	}
	if err := problems.Err(); err != nil || len(items) == 0 {
		return nil, err
	}
	return yamltree.NewList(listed.Pos, items), nil
}

// asGroup reads the name of a group. It must have a file, or a typo would quietly drop a layer.
func (l *loader) asGroup(v *yamltree.Value) (string, error) {
	if !l.hasGroups() {
		return "", problem.Errorf(v.Pos, "no node is in a group, since the site has a module named groups").Hint("rename that module")
	}
	if !v.Is(yamltree.Scalar) {
		return "", problem.Errorf(v.Pos, "expected the name of a group, found %s", v.Kind).Hint("write it as groups: [eu, pci]")
	}
	name, err := asLine(v)
	if err != nil {
		return "", err
	}
	if !IsGroupName(name) {
		return "", problem.Errorf(v.Pos, "%q cannot name a group", name).Hint("use letters, digits and _ . -, and write several as [eu, pci]")
	}
	if _, known := slices.BinarySearch(l.groups, name); !known {
		return "", problem.Errorf(v.Pos, "unknown group %q", name).
			Hint("a group is a file, which may be empty: %s/%s.yaml", groupsDir, name).Suggest(name, l.groups)
	}
	return name, nil
}

// withGroupLevel returns a hierarchy that reads the groups' files. One that does not place
// them gets them below its first level for a group or a node.
func withGroupLevel(hierarchy []template) []template {
	own := parseTemplate(path.Join(groupsDir, "{group}"))
	if slices.ContainsFunc(hierarchy, func(level template) bool { return slices.Equal(level, own) }) {
		return hierarchy
	}
	i := slices.IndexFunc(hierarchy, func(level template) bool { return level.has("group") || level.has("node") })
	if i < 0 {
		i = len(hierarchy)
	}
	return slices.Insert(hierarchy, i, own)
}

func (s *Site) hasMembers(group string) bool {
	return slices.ContainsFunc(s.nodes, func(n *Node) bool { return n.isIn(group) })
}

// noMembers is the error of selecting a group that no node is in.
func (s *Site) noMembers(group string) error {
	if !s.hasGroups() {
		return fault.Errorf("%w group %q", ErrNoMatch, group).Hint("no node is in a group, since the site has a module named groups")
	}
	var known []string
	for _, n := range s.nodes {
		known = append(known, n.Groups...)
	}
	slices.Sort(known)
	return noMatch(fmt.Sprintf("group %q", group), group, slices.Compact(known))
}
