package module

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"suil.dev/suil/server/internal/problem"
)

//go:embed starter
var starter embed.FS

// New writes a small module with its tests into a site, and returns the paths
// of its files within the site.
func New(siteDir, name string) (created []string, err error) {
	if err := checkName(name, problem.Pos{}); err != nil {
		return nil, err
	}
	dir := path.Join("modules", name)
	if _, err := os.Lstat(filepath.Join(siteDir, dir)); !errors.Is(err, fs.ErrNotExist) {
		return nil, cmp.Or(err, fmt.Errorf("%s already exists", dir))
	}
	named := strings.NewReplacer("MODULE", name)
	err = fs.WalkDir(starter, "starter", func(from string, entry fs.DirEntry, err error) error {
		to := dir + named.Replace(strings.TrimPrefix(from, "starter"))
		if err != nil || entry.IsDir() {
			return cmp.Or(err, os.MkdirAll(filepath.Join(siteDir, to), 0o755))
		}
		content, err := starter.ReadFile(from)
		if err != nil {
			return err
		}
		created = append(created, to)
		return os.WriteFile(filepath.Join(siteDir, to), []byte(named.Replace(string(content))), 0o644)
	})
	return created, err
}
