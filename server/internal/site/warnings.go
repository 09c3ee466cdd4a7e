package site

import (
	"path"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

// warnOfUnread warns of the files, and the keys in them, that no node reads.
func (l *loader) warnOfUnread() {
	for _, name := range filesUnder(l.fsys, dataDir) {
		if _, isYAML := yamltree.Stem(name); !isYAML && !isNoteOrBackup(name) {
			l.problems.Add(problem.Warnf(problem.Pos{File: name}, "no layer reads this file").
				Hint("the name of a data file ends in .yaml or .yml"))
		}
	}
	for stem, ly := range l.layers {
		switch {
		case !ly.read:
			l.problems.Add(problem.Warnf(problem.Pos{File: ly.file}, "no layer reads this file").Hint("%s", l.whyUnread(stem)))
		case ly.scope == scopeNode || ly.scope == scopeRole || ly.scope == scopeGroup && l.hasMembers(path.Base(stem)):
			l.warnOfUnused(ly)
		}
	}
}

func isNoteOrBackup(name string) bool {
	return strings.HasPrefix(path.Base(name), "README") ||
		slices.Contains([]string{".md", ".bak", ".old", ".orig", ".rej", ".save", ".swp", ".tmp"}, path.Ext(name))
}

func (l *loader) whyUnread(stem string) string {
	dir, name := path.Dir(stem), path.Base(stem)
	switch {
	case dir == rolesDir:
		return "no node has this role"
	case dir == groupsDir && l.hasGroups():
		return "no node is in this group"
	case dir == dataDir+"/modules" && l.modules[name] != nil:
		return "no node runs this module, or the hierarchy lacks modules/{module}.yaml"
	case strings.HasPrefix(dir, nodesDir+"/"):
		return "a node's file lies directly in " + nodesDir
	case strings.HasPrefix(stem, dataDir+"/os/"):
		return "{family} is debian or redhat, and {release} is a major number"
	}
	return "no level of the hierarchy selects it for any node"
}

func (l *loader) warnOfUnused(ly *layer) {
	for key, p := range ly.parts {
		switch {
		case p.used, l.isIdentity(key):
		case l.modules[key] != nil:
			l.problems.Add(problem.Warnf(p.key, "no node takes its %s config from this file", key).
				Hint("list %s under modules, and keep this file in the hierarchy", key))
		default:
			l.problems.Add(problem.Warnf(p.key, "%s has no effect, since the hierarchy leaves this file out", key))
		}
	}
}

// warnOfMissingLabelLayers warns of a likely typo in a label: zone=est has no layer, though zone=east has one.
func (l *loader) warnOfMissingLabelLayers() {
	siblings := map[string][]string{} // by glob
	for _, level := range l.hierarchy {
		if level.byOS() || level.has("node") || level.has("module") || level.has("group") {
			continue
		}
		for _, n := range l.nodes {
			stem, whole := level.fill(func(name string) string { return n.placeholder(name, nil) })
			if !whole || l.layers[stem] != nil {
				continue
			}
			for _, name := range level.names() {
				l.warnOfLabel(n, level, name, stem, siblings)
			}
		}
	}
}

func (l *loader) warnOfLabel(n *Node, level template, placeholder, missing string, siblings map[string][]string) {
	label, ok := strings.CutPrefix(placeholder, labelPrefix)
	if !ok {
		return
	}
	glob, _ := level.fill(func(name string) string {
		if name == placeholder {
			return "*"
		}
		return n.placeholder(name, nil)
	})
	if _, ok := siblings[glob]; !ok {
		siblings[glob] = l.filesLike(glob)
	}
	if others := siblings[glob]; len(others) > 0 {
		value := n.identity.Get(keyLabels).Get(label)
		l.problems.AddFor(n.Name, problem.Warnf(value.Pos, "label %s=%s has no layer %s.yaml, though other values have one", label, value.Text, missing).
			Hint("an empty file says that this is meant").Suggest(missing+".yaml", others))
	}
}

func (l *loader) filesLike(glob string) []string {
	var files []string
	for stem, ly := range l.layers {
		if ok, _ := path.Match(glob, stem); ok {
			files = append(files, ly.file)
		}
	}
	return files
}
