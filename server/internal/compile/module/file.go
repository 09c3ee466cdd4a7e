package module

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
	"suil.dev/suil/internal/input"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/resource/kind"
	"suil.dev/suil/server/internal/site/snapshot"
)

// maxSource is the size of the largest program or template.
const maxSource = 4 << 20

// siteName, before a colon, names a file in the site's own files/ or templates/.
const siteName = "site"

// Folder is the folder of a module, or of the site.
type Folder struct {
	fsys         fs.FS
	dir, shownAs string
}

// FS returns the folder's files.
func (f Folder) FS() fs.FS {
	sub, _ := fs.Sub(f.fsys, f.dir) // dir came from fsys
	return sub
}

// File returns a file of the folder, which need not exist.
func (f Folder) File(name string) File {
	return File{Name: path.Join(f.shownAs, name), fsys: f.fsys, path: path.Join(f.dir, name)}
}

// File is a file of a module, or of the site.
type File struct {
	// Name is how positions name it. It is unique in a library.
	Name string

	fsys fs.FS
	path string
}

// Subdir is the part of a module's folder in which a name is looked up.
type Subdir string

// The parts of a module's folder.
const (
	Programs  Subdir = ""
	Files     Subdir = "files"
	Templates Subdir = "templates"
	// Folders is Files, for a name that must be a folder's.
	Folders Subdir = "files/"
)

// notFoundError matches fs.ErrNotExist, but has its own text.
type notFoundError string

func (e notFoundError) Error() string      { return string(e) }
func (notFoundError) Is(target error) bool { return target == fs.ErrNotExist }

// Find resolves a name that is used in the file `from`. For "a.j2" it looks in the module of
// `from`, then in the modules that it requires. "lib:a.j2" looks only in the required module
// lib, and "site:a.j2" only in the site's own folder.
func (l *Library) Find(from string, subdir Subdir, name string) (File, error) {
	folders := []Folder{l.site}
	var reach []*Module
	if parts := strings.SplitN(from, "/", 3); len(parts) == 3 && parts[0] != string(Templates) {
		owner := l.modules[parts[1]]
		reach, folders = append([]*Module{owner}, owner.Required...), nil
		for _, m := range reach {
			folders = append(folders, m.Folder)
		}
	}
	switch prefix, rest, qualified := strings.Cut(name, ":"); {
	case qualified && prefix == siteName && subdir != Programs:
		folders, name = []Folder{l.site}, rest
	case qualified && l.modules[prefix] != nil:
		if !slices.Contains(reach, l.modules[prefix]) {
			return File{}, fault.Errorf("%q is out of reach", name).Hint("add %s to `requires` in module.yaml", prefix)
		}
		folders, name = []Folder{l.modules[prefix].Folder}, rest
	}
	if name = path.Clean(name); !fs.ValidPath(name) {
		return File{}, fmt.Errorf("%q is out of reach: a name must stay inside its folder", name)
	}
	if subdir == Folders && name == "." { // An empty variable must not send every file.
		return File{}, errors.New("must name a folder under files/")
	}
	name = path.Join(string(subdir), name)
	for _, folder := range folders {
		f := folder.File(name)
		if info, err := fs.Stat(f.fsys, f.path); err == nil && info.IsDir() == (subdir == Folders) {
			return f, nil
		}
	}
	if subdir == Folders {
		return File{}, notFoundError("there is no folder " + folders[0].File(name).Name + " with a file in it")
	}
	return File{}, notFoundError("there is no file " + folders[0].File(name).Name)
}

// Source returns the text of a program or a template.
func (f File) Source() ([]byte, error) {
	if info, err := fs.Stat(f.fsys, f.path); err == nil && info.Size() > maxSource {
		return nil, fmt.Errorf("%s is larger than %d MiB", f.Name, maxSource>>20)
	}
	source, err := fs.ReadFile(f.fsys, f.path)
	if err == nil {
		err = snapshot.CheckNotPointer(f.Name, source)
	}
	if err == nil {
		source, err = input.Text(source)
	}
	if err != nil {
		return nil, problem.Errorf(problem.Pos{File: f.Name}, "%w", err)
	}
	return source, nil
}

// Spells reports whether a program's source has text as a whole string literal.
func Spells(source, text string) bool {
	return strings.Contains(source, `"`+text+`"`) || strings.Contains(source, "'"+text+"'")
}

// Blob returns the file as content for a node.
func (f File) Blob() (*kind.Blob, error) {
	blob, err := f.hashed()
	if err != nil || blob.Size > snapshot.MaxPointer {
		return blob, err
	}
	content, _ := fs.ReadFile(f.fsys, f.path) // Whatever needs the content reports that it cannot be read.
	return blob, snapshot.CheckNotPointer(f.Name, content)
}

// Tree returns a folder, which [Library.Find] found among the Folders, as content for a node.
func (f File) Tree() (*kind.Blob, error) {
	folder := Folder{fsys: f.fsys, dir: f.path, shownAs: f.Name}
	var files []kind.FolderFile
	err := fs.WalkDir(folder.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := folder.File(name).Blob()
		files = append(files, kind.FolderFile{Path: name, Content: content, Executable: isExecutable(entry)})
		return err
	})
	if err != nil {
		return nil, err
	}
	return kind.FolderBlob(files)
}

func isExecutable(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Mode()&0o100 != 0
}

// hashed does not read a site's file, since the snapshot has its hash.
func (f File) hashed() (*kind.Blob, error) {
	open := func() (io.ReadCloser, error) { return f.fsys.Open(f.path) }
	if snap, ok := f.fsys.(*snapshot.Snapshot); ok {
		if known, ok := snap.File(f.path); ok {
			return &kind.Blob{SHA256: known.Sum, Size: known.Size, Open: open}, nil
		}
	}
	content, err := fs.ReadFile(f.fsys, f.path)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(content)
	return &kind.Blob{SHA256: hex.EncodeToString(sum[:]), Size: int64(len(content)), Open: open}, nil
}

// Sum hashes the names and the content of the folder's files. A lock file pins that, whatever modes a checkout gives them.
func (f Folder) Sum() (string, error) { return f.sum(false) }

func (f Folder) sum(withModes bool) (string, error) {
	h := sha256.New()
	err := fs.WalkDir(f.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		blob, err := f.File(name).hashed()
		if err == nil {
			fmt.Fprintf(h, "%s %q\n", blob.SHA256, name)
		}
		if withModes && isExecutable(entry) {
			fmt.Fprintln(h, "executable")
		}
		return err
	})
	return "sha256:" + hex.EncodeToString(h.Sum(nil)), err
}
