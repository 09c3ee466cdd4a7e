// Package scaffold writes the starter site of `suilctl init` and the starter module
// of `suilctl module new`. It never overwrites a file.
package scaffold

import (
	"bytes"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/compile/module"
	"suil.dev/suil/server/internal/problem"
)

//go:embed site module
var starters embed.FS

// Site writes a small site into dir, and returns the paths of its files within dir.
//
// The site is safe to apply: its one node is the local machine, without sudo, and it
// manages only dir/sandbox. If there is a .gitignore, Site adds to it.
func Site(dir string) ([]string, error) {
	sandbox, err := filepath.Abs(filepath.Join(dir, "sandbox"))
	if err != nil {
		return nil, err
	}
	files := starter("site", ".", "SANDBOX", strconv.Quote(sandbox), "SITE_ID", NewSiteID())
	created, err := write(dir, files, "data/common.yml", "start a new site in another folder")
	if err != nil {
		return nil, err
	}
	return append(created, ".gitignore"), ignore(filepath.Join(dir, ".gitignore"))
}

// NewSiteID makes up a site_id.
func NewSiteID() string { return "site-" + strings.ToLower(rand.Text()[:12]) }

// Module writes a small module, with a template and tests, into a site. It returns
// the paths of its files within the site.
func Module(siteDir, name string) ([]string, error) {
	if err := module.CheckName(name, problem.Pos{}); err != nil {
		return nil, err
	}
	folder := path.Join("modules", name)
	return write(siteDir, starter("module", folder, "MODULE", name), folder, "give the new module another name")
}

// starter returns the files of an embedded folder, by their path under to. In both
// their names and their content, each placeholder is replaced by the value that follows it.
func starter(from, to string, placeholders ...string) map[string]string {
	files := map[string]string{}
	fill := strings.NewReplacer(placeholders...).Replace
	_ = fs.WalkDir(starters, from, func(name string, _ fs.DirEntry, _ error) error {
		if content, err := starters.ReadFile(name); err == nil { // only a folder cannot be read
			files[path.Join(to, fill(strings.TrimPrefix(name, from)))] = fill(string(content))
		}
		return nil
	})
	return files
}

// write creates the files in dir. It writes nothing if one of them, or the path
// conflict, exists already.
func write(dir string, files map[string]string, conflict, hint string) ([]string, error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range append([]string{conflict}, names...) {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fault.Exists.Errorf("%s already exists", filepath.Join(dir, name)).Hint("%s", hint)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for _, name := range names {
		if err := writeFile(filepath.Join(dir, name), []byte(files[name])); err != nil {
			return nil, err
		}
	}
	return names, nil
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
