package site

import (
	"io/fs"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
	"suil.dev/suil/server/internal/site/yamltree"
)

const labelPrefix = keyLabels + "."

var placeholderPattern = regexp.MustCompile(`\{[\w./-]+\}`)

// template is text with placeholders, split at them: "os/{family}.yaml" is {"os/", "family",
// ".yaml"}. Even indexes are literal text, and odd ones are names.
type template []string

func parseTemplate(text string) template {
	var t template
	end := 0
	for _, match := range placeholderPattern.FindAllStringIndex(text, -1) {
		t = append(t, text[end:match[0]], text[match[0]+1:match[1]-1])
		end = match[1]
	}
	return append(t, text[end:])
}

func (t template) names() []string {
	var names []string
	for i := 1; i < len(t); i += 2 {
		names = append(names, t[i])
	}
	return names
}

func (t template) has(name string) bool { return slices.Contains(t.names(), name) }

// fill replaces the placeholders, and reports whether each had a value.
func (t template) fill(value func(name string) string) (text string, whole bool) {
	var b strings.Builder
	whole = true
	for i, piece := range t {
		if i%2 == 1 {
			piece = value(piece)
			whole = whole && piece != ""
		}
		b.WriteString(piece)
	}
	return b.String(), whole
}

func (t template) byOS() bool { return t.has("family") || t.has("distro") || t.has("release") }

func readHierarchy(common fields) (hierarchy []template) {
	if !common.has("hierarchy") {
		for _, level := range []string{"os/{family}", "os/{family}/{release}", "modules/{module}", "roles/{role}", "groups/{group}", "nodes/{node}"} {
			hierarchy = append(hierarchy, parseTemplate(path.Join(dataDir, level)))
		}
		return hierarchy
	}
	hierarchy = readList(common, "hierarchy", asLevel)
	for i, level := range hierarchy {
		if slices.ContainsFunc(hierarchy[:i], func(t template) bool { return slices.Equal(t, level) }) {
			common.failf("hierarchy", "a level is listed twice")
		}
	}
	return hierarchy
}

// asLevel reads a level of the hierarchy, as a path without its extension.
func asLevel(v *yamltree.Value) (template, error) {
	if v.Is(yamltree.Map) {
		return nil, problem.Errorf(v.Pos, "expected a path, found a map").Hint(`quote a path that starts with "{"`)
	}
	text, err := asLine(v)
	if err != nil {
		return nil, err
	}
	stem, _ := yamltree.Stem(text)
	level := parseTemplate(path.Join(dataDir, stem))
	if literal, _ := level.fill(func(string) string { return "" }); !fs.ValidPath(stem) || strings.ContainsAny(literal, `{}%*?[\`) {
		return nil, problem.Errorf(v.Pos, "%q is not a path inside data/ with {placeholders}", text)
	}
	if level[0] == commonPath && len(level) == 1 {
		return nil, problem.Errorf(v.Pos, "common.yaml holds the site's settings, and is not a layer").
			Hint("give a layer for every node another name, such as all.yaml")
	}
	known := []string{"family", "distro", "release", "module", "role", "group", "node"}
	for _, name := range level.names() {
		if !slices.Contains(known, name) && !strings.HasPrefix(name, labelPrefix) {
			return nil, problem.Errorf(v.Pos, "unknown placeholder {%s}", name).
				Hint("the placeholders are {%s} and {labels.NAME}", strings.Join(known, "}, {")).Suggest(name, known)
		}
	}
	return level, nil
}

// plainWord returns a word that a node reported if it is safe in a path, or "".
func plainWord(word string) string {
	if !validName(word, "") {
		return ""
	}
	return word
}

// placeholder returns the value of a placeholder for a node, or "" if it has none. For
// {group} and {module}, which have several, see [Node.stems].
func (n *Node) placeholder(name string, os *suilv1.OperatingSystem) string {
	switch name {
	case "family":
		return plainWord(os.GetFamily())
	case "distro":
		return plainWord(os.GetDistro())
	case "release":
		return plainWord(os.GetRelease())
	case "role":
		return n.Role
	case "node":
		return n.Name
	}
	return n.Labels[strings.TrimPrefix(name, labelPrefix)]
}

// stems yields the paths that a level stands for: one for each of the node's groups and
// modules, if the level names those, and none if a placeholder has no value.
func (n *Node) stems(level template, os *suilv1.OperatingSystem) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, group := range level.each("group", n.Groups) {
			for _, module := range level.each("module", n.Modules) {
				stem, whole := level.fill(func(name string) string {
					switch name {
					case "group":
						return group
					case "module":
						return module
					}
					return n.placeholder(name, os)
				})
				if whole && !yield(stem) {
					return
				}
			}
		}
	}
}

// each returns the values of a placeholder, or one "" if the template does not use it.
func (t template) each(name string, values []string) []string {
	if t.has(name) {
		return values
	}
	return []string{""}
}

// stack returns a node's layers, lowest first. A nil os leaves out the OS layers.
func (s *Site) stack(n *Node, os *suilv1.OperatingSystem, contributed ...*layer) []*layer {
	layers := []*layer{s.common}
	add := func(ly *layer) {
		if ly != nil && !slices.Contains(layers, ly) {
			layers = append(layers, ly)
		}
	}
	for _, stem := range defaultsPaths(os) {
		for _, name := range n.Modules {
			add(s.modules[name].layers[stem])
		}
	}
	layers = append(layers, contributed...)
	for _, level := range s.hierarchy {
		for stem := range n.stems(level, os) {
			if stem == nodesDir+"/"+n.Name {
				add(s.layers[snapshot.ClassifierDir+"/"+n.Name])
			}
			// A node reports its own OS, so an OS level may select only OS layers. Otherwise a node could
			// read another's data.
			if ly := s.layers[stem]; ly != nil && (ly.scope == scopeOS) == level.byOS() {
				add(ly)
			}
		}
	}
	return layers
}

// claimOSLayers marks the files that are selected only by a node's OS, and refuses keys in
// them that a node must not choose for itself.
func (l *loader) claimOSLayers() {
	for _, level := range l.hierarchy {
		if !level.byOS() {
			continue
		}
		pattern := osPattern(level)
		for stem, ly := range l.layers {
			if ly.read || ly.scope == scopeNode || ly.scope == scopeRole || !pattern.MatchString(stem) {
				continue
			}
			ly.scope, ly.read = scopeOS, true
			for _, key := range []string{keyLabels, keyModules, keyDeployment, keySchedule} {
				if p := ly.parts[key]; p != nil {
					l.problems.Add(problem.Errorf(p.key, "an OS layer may hold only module config and vars, not %s", key).
						Hint("a node says what its system is, so that must not decide how it is run"))
					delete(ly.parts, key)
				}
			}
		}
	}
}

// osPattern matches the paths that a level could stand for.
func osPattern(level template) *regexp.Regexp {
	quoted := slices.Clone(level)
	for i := 0; i < len(quoted); i += 2 {
		quoted[i] = regexp.QuoteMeta(quoted[i])
	}
	pattern, _ := quoted.fill(func(name string) string {
		switch name {
		case "family":
			return "(debian|redhat)"
		case "release":
			return "[0-9]+"
		}
		return "[^/]+"
	})
	return regexp.MustCompile("^" + pattern + "$")
}
