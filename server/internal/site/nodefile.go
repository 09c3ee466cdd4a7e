package site

import (
	"maps"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// NodeFile is what a node's own file says.
type NodeFile struct {
	// Name is the file's path in the site.
	Name string
	// Identity holds its role, groups, labels, deployment, schedule and vars, as written.
	Identity []yamltree.Entry
	// Modules are those that it lists or has config for, sorted.
	Modules []string
	// PlainPassword says that its sudo_password is not encrypted. Identity then lacks it.
	PlainPassword bool
}

// NodeFile returns what a node's own file says, which is nothing if only the classifier knows the node.
func (s *Site) NodeFile(n *Node) NodeFile {
	ly := s.layers[nodesDir+"/"+n.Name]
	if ly == nil {
		return NodeFile{}
	}
	file := NodeFile{Name: ly.file}
	for _, key := range []string{keyRole, keyGroups, keyLabels, keyDeployment, keySchedule, keyVars} {
		p := ly.parts[key]
		if p == nil || s.modules[key] != nil {
			continue
		}
		value := p.value
		if key == keyDeployment && value.Get("sudo_password").Is(yamltree.Scalar) {
			file.PlainPassword, value = true, without(value, "sudo_password").WithTag(value.Tag)
		}
		file.Identity = append(file.Identity, yamltree.Entry{Key: key, Pos: p.key, Value: value})
	}
	modules := slices.DeleteFunc(slices.Collect(maps.Keys(ly.parts)), func(key string) bool { return s.modules[key] == nil })
	for _, item := range ly.alone(keyModules).AsList() {
		if name, ok := item.Name(); ok {
			modules = append(modules, name)
		}
	}
	slices.Sort(modules)
	file.Modules = slices.Compact(modules)
	return file
}

// CheckInventory returns the mistakes that leave in doubt which nodes the site has, or how to reach
// one. Loaded is the error that came with the site. Mistakes in modules, their config and hooks do not count.
func (s *Site) CheckInventory(loaded error) error {
	if loaded == nil {
		return nil
	}
	if s.incomplete != nil || s.common == nil {
		return loaded
	}
	var problems problem.List
	for _, p := range problem.All(loaded) {
		if stem, _ := yamltree.Stem(p.GetPosition().GetFile()); stem == commonPath && !strings.HasPrefix(p.GetMessage(), "rollout.hooks") {
			problems.Add(&problem.Error{Problems: []*suilv1.Problem{p}})
		}
	}
	r := s.Resolver(nil)
	for _, n := range s.nodes {
		readDeployment(r.merge(n, s.stack(n, nil), keyDeployment).finish(&problems), &problems)
	}
	return problems.Err()
}
