package module

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"

	"suil.dev/suil/internal/atomicfile"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/problem"
	"suil.dev/suil/server/internal/site/snapshot"
)

// Installed is a module from Git, as Install left it.
type Installed struct {
	Name, URL, Commit string
	// Changed says that its files were fetched this time.
	Changed bool
}

// Install copies the modules that modules.yaml lists into the site, at the commits that
// modules.lock pins. A new module gets the newest commit of its ref. With update so do the
// named modules, or all if none is named. It never replaces files that it did not write.
func Install(ctx context.Context, siteDir string, update bool, names ...string) (installed []Installed, err error) {
	wanted, locked, err := readPins(os.DirFS(siteDir))
	if err != nil {
		return nil, err
	}
	in := installer{siteDir: siteDir}
	if in.updates, err = toUpdate(wanted, update, names); err != nil {
		return nil, err
	}
	if in.snap, err = snapshot.NewFolder(siteDir, "").Snapshot(ctx); err != nil {
		return nil, err
	}
	for _, p := range wanted {
		pinned, changed, err := in.install(ctx, p, locked[p.name])
		if err != nil {
			return installed, err
		}
		// The lock file is written after each module, so that a later failure leaves none unpinned.
		if locked[p.name] = pinned; changed {
			if err := writeLock(siteDir, wanted, locked); err != nil {
				return installed, err
			}
		}
		installed = append(installed, Installed{Name: p.name, URL: p.Git, Commit: pinned.Commit, Changed: changed})
	}
	if len(locked) > len(wanted) {
		err = writeLock(siteDir, wanted, locked)
	}
	return installed, err
}

// toUpdate returns the names of the modules whose pins are to move.
func toUpdate(wanted []pin, update bool, names []string) ([]string, error) {
	var listed []string
	for _, p := range wanted {
		listed = append(listed, p.name)
	}
	switch {
	case len(names) == 0 && update:
		return listed, nil
	case len(names) > 0 && !update:
		return nil, fault.Invalid.Errorf("a module can be named only to update it").Hint("add --update, or name none")
	}
	for _, name := range names {
		if !slices.Contains(listed, name) {
			return nil, problem.Errorf(problem.Pos{File: wantedFile}, "no module %q is listed", name).Suggest(name, listed)
		}
	}
	return names, nil
}

type installer struct {
	siteDir string
	snap    *snapshot.Snapshot
	updates []string
}

func (in installer) install(ctx context.Context, wanted, locked pin) (_ pin, changed bool, err error) {
	present, err := sumIn(in.snap, wanted.name)
	keep := locked.pins(wanted) && !slices.Contains(in.updates, wanted.name)
	switch {
	case err != nil:
		return pin{}, false, err
	case present != "" && locked.Sum == "":
		return pin{}, false, problem.Errorf(wanted.pos, "modules/%s is the site's own", wanted.name).Hint("move it away, or give this one another name")
	case keep && present == locked.Sum:
		return locked, false, nil
	}

	// The dot keeps the folder out of snapshots. It is inside the site so that it can be renamed into place.
	stage, err := os.MkdirTemp(in.siteDir, ".install-")
	if err != nil {
		return pin{}, false, err
	}
	defer os.RemoveAll(stage)
	if keep {
		wanted.Commit, wanted.Sum = locked.Commit, locked.Sum
	}
	if wanted, err = in.fetch(ctx, wanted, stage); err != nil {
		return pin{}, false, problem.Errorf(wanted.pos, "%s: %w", wanted.name, err)
	}
	if present != "" && present != locked.Sum && present != wanted.Sum {
		if pristine, err := in.pristine(wanted.name, present); !pristine {
			return pin{}, false, cmp.Or(err, edited(wanted, folderIn(in.snap, wanted.name)))
		}
	}
	changed = !locked.pins(wanted) || wanted.Commit != locked.Commit || wanted.Sum != locked.Sum || present != wanted.Sum
	return wanted, changed, in.replace(wanted, stage)
}

// marker is a file in an installed module that holds the sum it was installed with. It shows
// whether the folder was edited even after modules.lock has changed, as when a colleague's
// update arrives by Git.
const marker = ".installed"

func (in installer) pristine(name, present string) (bool, error) {
	sum, err := os.ReadFile(filepath.Join(in.siteDir, "modules", name, marker))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return string(bytes.TrimSpace(sum)) == present, err
}

// fetch puts the module into stage as if that were a site. It returns p with its commit and its
// sum, and keeps to those if p has them already.
func (in installer) fetch(ctx context.Context, p pin, stage string) (pin, error) {
	source, err := clone(ctx, in.siteDir, p.Git, stage)
	if err != nil {
		return p, err
	}
	if p.Commit, err = source.resolve(ctx, cmp.Or(p.Commit, p.Ref, "HEAD")); err != nil {
		return p, err
	}
	sum, err := stageModule(ctx, source.export, p, stage)
	if p.Sum == "" || p.Sum == sum {
		p.Sum = sum
		return p, err
	}
	if converted, err := stageModule(ctx, source.exportConverted, p, stage); err == nil && converted == p.Sum {
		return p, nil
	}
	return p, cmp.Or[error](err, fault.Precondition.Errorf("commit %s does not have the files that %s pins", p.Commit, lockFile))
}

// stageModule exports a module into stage, and returns its sum.
func stageModule(ctx context.Context, export exporter, p pin, stage string) (string, error) {
	dir := filepath.Join(stage, "modules", p.name)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := export(ctx, p, dir); err != nil {
		return "", err
	}
	snap, err := snapshot.NewFolder(stage, "").Snapshot(ctx)
	if err != nil {
		return "", err
	}
	m := &Module{Folder: folderIn(snap, p.name)}
	m.Name = p.name
	if err := m.read(); err != nil {
		return "", fault.Precondition.Errorf("what was fetched is not a module: %w", err)
	}
	return m.Sum()
}

func folderIn(snap *snapshot.Snapshot, name string) Folder {
	dir := path.Join("modules", name)
	return Folder{snap, dir, dir}
}

// sumIn returns the sum of a module's folder, or "" if there is none.
func sumIn(snap *snapshot.Snapshot, name string) (string, error) {
	sum, err := folderIn(snap, name).Sum()
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return sum, err
}

// siteAttributes takes the place of a module's own .gitattributes, so that a site that commits the
// module gets the same bytes back from every checkout.
const siteAttributes = "# Written by `suilctl module install`, so that Git does not convert these files.\n* -text -ident\n"

func (in installer) replace(p pin, stage string) error {
	fetched, target := filepath.Join(stage, "modules", p.name), filepath.Join(in.siteDir, "modules", p.name)
	if err := atomicfile.Replace(filepath.Join(fetched, marker), []byte(p.Sum+"\n"), 0o644); err != nil {
		return err
	}
	attributes := filepath.Join(fetched, ".gitattributes")
	if err := os.RemoveAll(attributes); err != nil { // It may be a link.
		return err
	}
	if err := os.WriteFile(attributes, []byte(siteAttributes), 0o644); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if err := os.Rename(target, filepath.Join(stage, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(fetched, target)
}

func writeLock(siteDir string, wanted []pin, locked map[string]pin) error {
	pins := map[string]pin{}
	for _, p := range wanted {
		if pinned, ok := locked[p.name]; ok {
			pins[p.name] = pinned
		}
	}
	out := bytes.NewBufferString("# Written by `suilctl module install`. Commit it.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(map[string]map[string]pin{"modules": pins}), encoder.Close()); err != nil {
		return err
	}
	return atomicfile.Replace(filepath.Join(siteDir, lockFile), out.Bytes(), 0o644)
}
