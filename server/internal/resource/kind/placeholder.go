package kind

import (
	"maps"
	"slices"
)

// placeholdersBefore returns, by path, the hash of each file that the edits ahead of a package would
// make if they found none. Such a file only holds the place of one that the package may bring.
func (s *Scope) placeholdersBefore(name string) map[string]string {
	if s.placeholders == nil {
		s.placeholders = placeholdersByPackage(s.all, len(s.OfKind("package")))
	}
	return s.placeholders[name]
}

func placeholdersByPackage(all []Declared, packages int) map[string]map[string]string {
	byPackage := make(map[string]map[string]string)
	texts := make(map[string]lines)
	var hashes map[string]string // of texts, or nil if an edit has come since
	for _, declared := range all {
		if len(byPackage) == packages {
			break
		}
		switch r := declared.Resource.(type) {
		case editor:
			path := Paths(declared.Resource)[0]
			if text, err := r.edit(texts[path]); err == nil && len(text) > 0 {
				texts[path], hashes = text, nil
			}
		case *Package:
			if hashes == nil && len(texts) > 0 {
				hashes = make(map[string]string, len(texts))
				for path, text := range texts {
					hashes[path] = hashOf(text.String())
				}
			}
			byPackage[r.Name] = hashes
		}
	}
	return byPackage
}

// Placeholders returns the paths of the edited files that the operations may replace with a package's own.
func (d *Diff) Placeholders() (paths []string) {
	for _, op := range d.Operations {
		paths = slices.AppendSeq(paths, maps.Keys(op.GetChangePackages().GetPlaceholders()))
	}
	return paths
}
