package kind

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Directory is a directory.
type Directory struct {
	Path string `attr:"path,key" doc:"The directory's absolute path. Missing parents are made."`
	Ownership
	Mode       *ModeRule `attr:"mode,meta" doc:"Its mode. A new directory without one is 0755."`
	Deep       bool      `attr:"deep,meta" doc:"Give the owner, group and mode to all that it holds too."`
	FileMode   *ModeRule `attr:"file_mode,meta" doc:"With deep, the mode of the files. Left out, it follows from mode."`
	Purge      bool      `attr:"purge,meta" doc:"Remove the entries that no resource manages. Links are removed, not followed, and mounts are left alone."`
	PurgeMatch string    `attr:"purge_match,meta" doc:"Purge only the entries whose names match this glob, in a directory shared with others."`
	Create     *bool     `attr:"create,meta" doc:"False leaves a missing directory missing."`
	Recursive  bool      `attr:"recursive,meta" doc:"Let purge remove subdirectories, and let absent remove a directory that is not empty."`
	Follow     *bool     `attr:"follow,meta" doc:"What to do if the path is a symbolic link: True manages what it leads to, False replaces it. Left out, a link is an error."`
	Set
	Loss
	State State `attr:"state,meta" doc:"present (the default) or absent."`
}

// Validate implements Resource.
func (r *Directory) Validate() error {
	if _, err := path.Match(r.PurgeMatch, ""); err != nil || strings.Contains(r.PurgeMatch, "/") {
		return invalid("purge_match", "%q is not a glob for one name", r.PurgeMatch)
	}
	if r.PurgeMatch != "" && !r.Purge {
		return invalid("purge_match", "means nothing without purge = True")
	}
	if r.Recursive && !r.Purge && !r.absent() {
		return invalid("recursive", `means nothing without purge = True or state = "absent"`).
			hint("say deep = True to give the owner, group and mode to all that it holds")
	}
	if r.FileMode != nil && !r.Deep {
		return invalid("file_mode", "means nothing without deep = True")
	}
	if r.Deep && r.Ownership == (Ownership{}) && r.Mode == nil && r.FileMode == nil && !r.absent() {
		return invalid("deep", "needs owner, group, mode or file_mode")
	}
	return cmp.Or(validatePath("path", r.Path), r.State.validate(), r.validate())
}

// Probes implements Resource.
func (r *Directory) Probes() []*executorv1.Probe {
	probe := &executorv1.PathProbe{Path: r.Path, Follow: isTrue(r.Follow)}
	switch {
	case r.reachesBelow():
		probe.Listing = executorv1.Listing_LISTING_TREE_METADATA
	case r.Recursive:
		probe.Listing = executorv1.Listing_LISTING_TREE
	case r.Purge, r.absent():
		probe.Listing = executorv1.Listing_LISTING_ENTRIES
	}
	return []*executorv1.Probe{PathProbe(probe), r.probe()}
}

// Diff implements Resource.
func (r *Directory) Diff(in Input) (Diff, error) {
	// sshd ignores the keys in a home that has the wrong owner or mode.
	d := Diff{Set: r.Set, Guard: slices.Contains(in.Logins, path.Base(r.Path))}
	found := in.Observed[0].GetPath()
	if err := checkType(found, typeDirectory, r.Follow); err != nil {
		return d, err
	}
	if r.absent() {
		err := r.diffAbsent(&d, found, in.Scope)
		return d, err
	}
	if found.GetType() == typeAbsent && isFalse(r.Create) {
		return Diff{Vacant: true}, nil
	}
	metadata, err := r.metadata(in.Observed[1].GetOwner(), r.Mode.of(found, typeDirectory, newDirectoryMode))
	if err != nil {
		return d, err
	}
	d.ensureDirectory(found, r.Ownership, metadata)
	if r.Purge {
		d.removeEntries(found, r.purgeable(&d, found, in.Scope))
	}
	if r.Deep {
		err = r.compareBelow(&d, found, in)
	}
	d.Guard = d.Guard || d.altersLogin(in.Logins)
	return d, err
}

func (r *Directory) reachesBelow() bool { return r.Deep && !r.absent() }

// onlyContains reports whether r is a directory that leaves what it holds in place.
func onlyContains(r Resource) bool {
	dir, ok := r.(*Directory)
	return ok && !dir.Purge && !dir.absent()
}

func (r *Directory) diffAbsent(d *Diff, found *executorv1.PathState, scope *Scope) error {
	entries := found.GetEntries()
	switch {
	case found.GetType() == typeAbsent:
	case scope.needs(r.Path), scope.needs(found.GetPath()):
		return fmt.Errorf("%s holds paths that other resources manage", r.Path)
	case found.GetMountPoint() || slices.ContainsFunc(entries, (*executorv1.DirectoryEntry).GetMountPoint):
		return fmt.Errorf("something is mounted on or under %s: unmount it first", r.Path)
	case len(entries) > 0 && !r.Recursive:
		return fmt.Errorf("%s is not empty: say recursive = True to remove all it holds", r.Path)
	}
	d.removeEntries(found, entries)
	d.remove(found)
	return nil
}

// purgeable returns what a purge removes. Each entry of the directory is removed
// with all that it holds, or not at all.
func (r *Directory) purgeable(d *Diff, found *executorv1.PathState, scope *Scope) []*executorv1.DirectoryEntry {
	top := func(e *executorv1.DirectoryEntry) string {
		name, _, _ := strings.Cut(e.GetPath(), "/")
		return name
	}
	stays := make(map[string]bool)
	for _, e := range found.GetEntries() {
		name := top(e)
		matches, _ := path.Match(r.PurgeMatch, name)
		switch {
		case stays[name]:
		case r.PurgeMatch != "" && !matches, scope.manages(path.Join(r.Path, name)), scope.manages(path.Join(found.GetPath(), name)):
			stays[name] = true
		case e.GetMountPoint():
			stays[name] = true
			d.note("%s is not purged: something is mounted on or under it", path.Join(r.Path, name))
		case e.GetType() == typeDirectory && !r.Recursive:
			stays[name] = true
			d.note("%s is not purged: it is a directory, and recursive is not set", path.Join(r.Path, name))
		}
	}
	return slices.DeleteFunc(slices.Clone(found.GetEntries()), func(e *executorv1.DirectoryEntry) bool { return stays[top(e)] })
}

// removeEntries removes entries one by one, deepest first, so that nothing is removed
// that the plan did not list.
func (d *Diff) removeEntries(dir *executorv1.PathState, entries []*executorv1.DirectoryEntry) {
	for _, e := range slices.Backward(entries) {
		p := path.Join(dir.GetPath(), e.GetPath())
		d.change("entry", p, string(Absent))
		d.unlink(&executorv1.PathState{Path: p, Type: e.GetType()})
	}
}

// ensureDirectory makes what was found a directory with the wanted metadata.
func (d *Diff) ensureDirectory(found *executorv1.PathState, o Ownership, metadata *executorv1.Metadata) {
	before := len(d.Changes)
	if found.GetType() != typeDirectory {
		d.create(found)
	}
	d.compareMetadata(found, o, metadata)
	if found.GetType() != typeDirectory {
		d.changePath(found, metadata).Becomes = &executorv1.ChangePath_Directory{Directory: true}
	} else if len(d.Changes) > before {
		d.changePath(found, metadata)
	}
}

func (r *Directory) paths() []string { return []string{r.Path} }
func (r *Directory) after() []ID     { return append(containers(r.Path), r.accounts()...) }
func (r *Directory) sweeps() bool    { return r.Purge || r.Deep || r.absent() }
func (r *Directory) absent() bool    { return r.State == Absent }
func (r *Directory) guarded() bool   { return controlsLogin(r.Path) }
