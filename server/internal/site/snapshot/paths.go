package snapshot

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
)

// ClassifierDir is where a snapshot keeps a classifier's answers. It is never
// read from a folder or a commit.
const ClassifierDir = "classifier"

// roots lists the top-level files and folders of a site. Earlier ones are the first to be held in memory.
func roots() []string {
	return []string{"modules.yaml", "modules.yml", "modules.lock", "data", "modules", "templates", "files"}
}

// belongs reports whether a path is part of the site. Other files in its folder are ignored.
func belongs(name string) bool {
	root, rest, _ := strings.Cut(name, "/")
	if !slices.Contains(roots(), root) || rest != "" && path.Ext(root) != "" {
		return false
	}
	parts := strings.Split(name, "/")
	for i, part := range parts {
		// A dot file, such as .bashrc, counts only under files/ and templates/.
		content := root == "files" || root == "templates" ||
			root == "modules" && i > 2 && (parts[2] == "files" || parts[2] == "templates")
		if Private(part) || isJunk(part) || strings.HasPrefix(part, ".") && !content {
			return false
		}
	}
	return true
}

// isSource reports whether a path is under the files/ of the site or of a module.
func isSource(name string) bool {
	parts := strings.SplitN(name, "/", 4)
	return parts[0] == "files" || len(parts) == 4 && parts[0] == "modules" && parts[2] == "files"
}

// Private reports whether a file of this name must never be stored or sent.
func Private(name string) bool { return name == ".env" || name == ".git" || name == ".suil" }

// isJunk reports whether an editor or a desktop leaves files of this name behind.
func isJunk(name string) bool {
	switch {
	case name == ".DS_Store", name == "Thumbs.db", strings.HasSuffix(name, "~"):
		return true
	case strings.HasPrefix(name, "#"):
		return strings.HasSuffix(name, "#")
	case strings.HasPrefix(name, "."):
		return strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._") || path.Ext(name) == ".swp" || path.Ext(name) == ".swo"
	}
	return false
}

func checkPath(name string) error {
	switch {
	case len(name) > maxPath:
		return fmt.Errorf("%w: the path %.60q... is longer than %d bytes", ErrInvalid, name, maxPath)
	case !fs.ValidPath(name) || name == "." || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%w: %q is not a plain relative path in UTF-8", ErrInvalid, name)
	}
	return nil
}
