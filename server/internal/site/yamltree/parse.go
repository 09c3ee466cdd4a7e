package yamltree

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"suil.dev/suil/server/internal/problem"
)

// Limits on one file, far above real use.
const (
	MaxFileSize = 4 << 20

	maxDepth  = 100
	maxValues = 1_000_000 // with aliases expanded
	maxText   = 64 << 20  // likewise
)

// Parse reads a YAML file. An empty one gives a Null. The error is a [*problem.Error]: one
// syntax error, or else every other mistake.
func Parse(file string, data []byte) (*Value, error) {
	if len(data) > MaxFileSize {
		return nil, problem.Errorf(problem.Pos{File: file}, "the file is larger than %d MiB", MaxFileSize>>20).
			Hint("keep big content under files/")
	}
	text, err := Decode(file, data)
	if err != nil {
		return nil, err
	}
	root, err := parseDocument(file, text)
	if err != nil {
		return nil, err
	}
	if root == nil {
		return &Value{Pos: problem.Pos{File: file}}, nil
	}
	return build(file, root)
}

// ReadFile parses the file name, which ends in .yaml, or the same name with .yml. If there is
// neither, it returns nil, nil. In positions, fsys is called shownAs.
func ReadFile(fsys fs.FS, name, shownAs string) (*Value, error) {
	yml := strings.TrimSuffix(name, ".yaml") + ".yml"
	if _, err := fs.Stat(fsys, yml); err == nil {
		if _, err := fs.Stat(fsys, name); err == nil {
			return nil, problem.Errorf(problem.Pos{File: path.Join(shownAs, yml)}, "%s exists too", path.Join(shownAs, name)).
				Hint("keep one of the two")
		}
		name = yml
	}
	data, err := readCapped(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, problem.Errorf(problem.Pos{File: path.Join(shownAs, name)}, "%w", err)
	}
	return Parse(path.Join(shownAs, name), data)
}

// readCapped reads just enough of a file for Parse to see if it is too large.
func readCapped(fsys fs.FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxFileSize+1))
}

// Stem returns the name of a YAML file without its extension. It reports false
// for any other file.
func Stem(name string) (string, bool) {
	if stem, ok := strings.CutSuffix(name, ".yaml"); ok {
		return stem, true
	}
	return strings.CutSuffix(name, ".yml")
}
