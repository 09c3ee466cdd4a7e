package module

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Reach returns a digest of the files that a module's program can read: its own, those of the
// modules that it requires and, unless it is built in, the site's files and templates.
func (l *Library) Reach(m *Module) (string, error) {
	folders := []Folder{m.Folder}
	for _, required := range m.Required {
		folders = append(folders, required.Folder)
	}
	if m.Origin != suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN {
		folders = append(folders, l.shared()...)
	}
	return l.sum(folders)
}

// Shared returns a digest of the site's own files and templates.
func (l *Library) Shared() (string, error) { return l.sum(l.shared()) }

func (l *Library) shared() (folders []Folder) {
	for _, subdir := range []Subdir{Files, Templates} {
		if _, err := fs.Stat(l.site.fsys, string(subdir)); !errors.Is(err, fs.ErrNotExist) {
			folders = append(folders, Folder{fsys: l.site.fsys, dir: string(subdir), shownAs: string(subdir)})
		}
	}
	return folders
}

func (l *Library) sum(folders []Folder) (string, error) {
	h := sha256.New()
	for _, f := range folders {
		sum, err := l.sums.Get(f.shownAs, func() (string, error) { return f.sum(true) })
		if err != nil {
			return "", err
		}
		fmt.Fprintln(h, f.shownAs, sum)
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}
