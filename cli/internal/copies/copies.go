// Package copies writes the files that were fetched from nodes into a folder, each below its node's name.
package copies

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Write has fill write the file dir/node/path, and returns its name. Only the user can read it. The file
// appears whole or not at all. Whatever the names are, and whatever links are in the node's
// folder, nothing is written outside that.
func Write(dir, node, path string, fill func(io.Writer) error) (string, error) {
	name := filepath.Clean(strings.TrimLeft(path, "/"))
	switch {
	case !filepath.IsLocal(node) || node == "." || strings.ContainsAny(node, `/\`):
		return "", fmt.Errorf("%q cannot name a folder", node)
	case !filepath.IsLocal(name) || name == "." || slices.Contains(strings.Split(path, "/"), ".."):
		return "", fmt.Errorf("%q cannot name a file in a folder", path)
	}
	root, err := openFolder(filepath.Join(dir, node))
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := replace(root, name, fill); err != nil {
		return "", err
	}
	return filepath.Join(dir, node, name), nil
}

// openFolder makes a folder if it is missing, and refuses a link in its place.
func openFolder(name string) (*os.Root, error) {
	if err := os.MkdirAll(name, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	opened, openedErr := root.Stat(".")
	named, namedErr := os.Lstat(name)
	if err = errors.Join(openedErr, namedErr); err == nil && !os.SameFile(opened, named) {
		err = fmt.Errorf("%s is a link", name)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

func replace(root *os.Root, name string, fill func(io.Writer) error) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	partial := filepath.Join(filepath.Dir(name), ".suil-"+rand.Text())
	f, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(0o600))
	if err != nil {
		return err
	}
	err = fill(f)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		_ = root.Remove(partial) // The first error says more.
	}
	return err
}

// Check reports why no copy could be written below dir. It leaves nothing behind.
func Check(dir string) error {
	info, err := os.Stat(dir)
	switch parent := filepath.Dir(dir); {
	case errors.Is(err, fs.ErrNotExist) && parent != dir:
		return Check(parent)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	}
	f, err := os.CreateTemp(dir, ".suil-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}
