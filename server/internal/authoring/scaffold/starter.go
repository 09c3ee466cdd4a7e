// Package scaffold writes the small site that a new user begins with.
//
// It is safe to apply: its one node is the local machine, without sudo, and it
// manages one folder inside the site itself.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
)

//go:embed site
var embedded embed.FS

// sandboxMark stands for the sandbox's path in the embedded files.
const sandboxMark = "SANDBOX"

// Write puts the site in dir, and returns the paths that it wrote there. It
// overwrites nothing, and only adds to a .gitignore.
func Write(dir string) ([]string, error) {
	sandbox, err := filepath.Abs(filepath.Join(dir, "sandbox"))
	if err != nil {
		return nil, err
	}
	names, err := siteFiles()
	if err != nil {
		return nil, err
	}
	for _, name := range append([]string{"data/common.yml"}, names...) {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fault.Errorf("%s already exists", filepath.Join(dir, name)).Hint("start a new site in another folder")
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for _, name := range names {
		data, err := embedded.ReadFile("site/" + name)
		if err != nil {
			return nil, err
		}
		data = bytes.ReplaceAll(data, []byte(sandboxMark), []byte(strconv.Quote(sandbox)))
		if err := writeFile(filepath.Join(dir, name), data); err != nil {
			return nil, err
		}
	}
	return append(names, ".gitignore"), ignore(filepath.Join(dir, ".gitignore"))
}

func siteFiles() (names []string, err error) {
	err = fs.WalkDir(embedded, "site", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, strings.TrimPrefix(name, "site/"))
		}
		return err
	})
	return names, err
}

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return atomicfile.Replace(name, data, 0o644)
}

// ignore adds to a .gitignore what must stay out of a repository.
func ignore(name string) error {
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	present := strings.Fields(string(data))
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	for _, pattern := range []string{".env", ".suil/", "*.key", "*~", "/sandbox/"} {
		if !slices.Contains(present, pattern) {
			data = append(data, pattern+"\n"...)
		}
	}
	return writeFile(name, data)
}
