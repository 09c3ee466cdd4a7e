package module

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"strings"

	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/yamltree"
)

const (
	wantedFile = "modules.yaml"
	lockFile   = "modules.lock"
)

// pin says where in Git a module is. Only the lock file has the commit and the sum.
type pin struct {
	name string
	pos  problem.Pos

	Git    string `yaml:"git"`
	Ref    string `yaml:"ref,omitempty"`
	Path   string `yaml:"path,omitempty"`
	Commit string `yaml:"commit"`
	// Sum is the hash of the installed files.
	Sum string `yaml:"sum"`
}

// pins reports whether the lock entry p is for the same source as wanted.
func (p pin) pins(wanted pin) bool {
	return p.Git == wanted.Git && p.Ref == wanted.Ref && p.Path == wanted.Path
}

// folder is Path in its shortest form, which is "" for the top of the repository.
func (p pin) folder() string { return strings.TrimPrefix(path.Clean("/"+p.Path), "/") }

// readPins returns what the site wants, in order, and what it has locked, by name.
func readPins(site fs.FS) (wanted []pin, locked map[string]pin, err error) {
	doc, err := yamltree.ReadFile(site, wantedFile, "")
	if err != nil {
		return nil, nil, err
	}
	if wanted, err = parsePins(doc, "git", "ref", "path"); err != nil {
		return nil, nil, err
	}
	data, err := fs.ReadFile(site, lockFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if doc, err = yamltree.Parse(lockFile, data); err != nil {
		return nil, nil, err
	}
	list, err := parsePins(doc, "git", "ref", "path", "commit", "sum")
	locked = map[string]pin{}
	for _, p := range list {
		locked[p.name] = p
	}
	return wanted, locked, err
}

func parsePins(doc *yamltree.Value, keys ...string) (pins []pin, err error) {
	var problems problem.List
	modules := doc.Get("modules")
	problems.Add(doc.CheckKeys("", "modules"))
	problems.Add(modules.CheckKeys("modules", modules.Keys()...))
	for _, e := range modules.Fields() {
		problems.Add(CheckName(e.Key, e.Pos))
		problems.Add(e.Value.CheckKeys(e.Key, keys...))
		text := func(key string) (s string) {
			if v := e.Value.Get(key); !v.IsNull() {
				s, err = v.AsText()
				problems.Add(err)
			}
			return s
		}
		p := pin{e.Key, e.Pos, text("git"), text("ref"), text("path"), text("commit"), text("sum")}
		if p.Git == "" {
			problems.Add(problem.Errorf(e.Pos, `%s: "git" is required`, e.Key))
		}
		pins = append(pins, p)
	}
	return pins, problems.Err()
}

// checkPins marks the modules that come from Git, and reports those that are not as pinned.
func (l *Library) checkPins(site fs.FS) error {
	wanted, locked, err := readPins(site)
	failures := []error{err}
	for _, p := range wanted {
		m := l.modules[p.name]
		if m == nil || m.Origin == suilv1.ModuleOrigin_MODULE_ORIGIN_BUILTIN || !locked[p.name].pins(p) {
			failures = append(failures, problem.Errorf(p.pos, "%s is not installed from this source", p.name).Hint("run `suilctl module install`"))
			continue
		}
		m.Origin = suilv1.ModuleOrigin_MODULE_ORIGIN_GIT
		if sum, err := m.Sum(); err != nil || sum != locked[p.name].Sum {
			failures = append(failures, err, edited(p, m.Folder))
		}
	}
	return errors.Join(failures...)
}

func edited(p pin, installed Folder) error {
	err := problem.Errorf(p.pos, "modules/%s differs from what %s pins", p.name, lockFile)
	if name := firstWithCRLF(installed); name != "" {
		return err.Hint("%s has CRLF line endings, which Git's core.autocrlf may have made; unless you edited the module, "+
			"delete its folder, run `suilctl module install`, and commit the folder with its .gitattributes", name)
	}
	return err.Hint("run `suilctl module install`; if you edited it, first delete the folder, or take it out of %s to keep it as your own", wantedFile)
}

// firstWithCRLF returns the name of a text file with CRLF line endings, or "". It passes over large files.
func firstWithCRLF(f Folder) (found string) {
	_ = fs.WalkDir(f.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // The answer only chooses a hint.
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err != nil || info.Size() > maxSource {
			return err
		}
		content, err := fs.ReadFile(f.FS(), name)
		if bytes.Contains(content, []byte("\r\n")) && !bytes.Contains(content, []byte{0}) {
			found = f.File(name).Name
			return fs.SkipAll
		}
		return err
	})
	return found
}
