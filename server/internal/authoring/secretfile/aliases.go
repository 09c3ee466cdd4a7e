package secretfile

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"suil.dev/suil/server/internal/site/yamltree"
)

// aliases has the paths in a site of its data files and their folders, by where each leads.
type aliases map[string][]string

// newAliases takes the site's folder, and files whose paths start with it.
func newAliases(root string, files []string) aliases {
	a := aliases{resolve(root): {"."}}
	seen := map[string]bool{".": true}
	for _, file := range files {
		name, err := filepath.Rel(root, file)
		for ; err == nil && !seen[name]; name = filepath.Dir(name) {
			target := resolve(filepath.Join(root, name))
			seen[name], a[target] = true, append(a[target], filepath.ToSlash(name))
		}
	}
	return a
}

// names returns each path by which the site reads a file as data. The file need not exist.
func (a aliases) names(file string) (names []string) {
	given, _ := filepath.Abs(file) // It fails only without a working folder, which leaves no path in the site.
	for _, at := range []string{given, resolve(file)} {
		for rest := ""; at != filepath.Dir(at); at, rest = filepath.Dir(at), path.Join(filepath.Base(at), rest) {
			for _, name := range a[resolve(at)] {
				if name = path.Join(name, rest); isDataFile(name) {
					names = append(names, name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// isDataFile reports whether secrets are read at a path in a site.
func isDataFile(name string) bool {
	parts := strings.Split(name, "/")
	inModule := parts[0] == "modules" && len(parts) > 2 && parts[2] != "files" && parts[2] != "templates"
	_, isYAML := yamltree.Stem(name)
	return isYAML && (parts[0] == "data" || inModule)
}

// resolve returns an absolute path without links. The file need not exist.
func resolve(file string) string {
	file, _ = filepath.Abs(file) // It fails only without a working folder, which leaves no path in the site.
	if target, err := filepath.EvalSymlinks(file); err == nil || filepath.Dir(file) == file {
		return target
	}
	return filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
}
