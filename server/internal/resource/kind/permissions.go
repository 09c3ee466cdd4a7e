package kind

import (
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Permissions is the owner and mode of a path that something else provides.
type Permissions struct {
	Path string `attr:"path,key" doc:"The absolute path of a file or a directory."`
	Ownership
	AcceptGroups []string  `attr:"accept_groups,meta" doc:"Other groups that are left as they are."`
	Entries      bool      `attr:"entries,meta" doc:"Whether the same holds for each regular file that is directly in the directory."`
	Mode         *ModeRule `attr:"mode,meta" doc:"Its mode."`
	Follow       bool      `attr:"follow,meta" doc:"Whether to go through a symbolic link at the path. Without this, a link is an error."`
}

// Validate implements Resource.
func (p *Permissions) Validate() error {
	if p.Mode == nil && p.Ownership == (Ownership{}) {
		return invalid("", "needs mode, owner or group")
	}
	if len(p.AcceptGroups) > 0 && (p.Group == "" || p.Entries) {
		return invalid("accept_groups", "needs group, and does not go with entries")
	}
	return validatePath("path", p.Path)
}

// Probes implements Resource.
func (p *Permissions) Probes() []*executorv1.Probe {
	probe := &executorv1.PathProbe{Path: p.Path, Follow: p.Follow}
	if p.Entries {
		probe.Listing = executorv1.Listing_LISTING_METADATA
	}
	return []*executorv1.Probe{PathProbe(probe), p.probe()}
}

// Diff implements Resource.
func (p *Permissions) Diff(in Input) (Diff, error) {
	d := Diff{Vacant: true} // The path is never Suil's to take away.
	found := in.Observed[0].GetPath()
	switch found.GetType() {
	case typeAbsent:
		return d, nil
	case typeFile, typeDirectory:
	case typeSymlink:
		return d, fmt.Errorf("%s is a symbolic link to %s: say follow = True to go through it", found.GetPath(), found.GetTarget())
	default:
		return d, fmt.Errorf("%s is a special file, not a file or a directory", found.GetPath())
	}
	ownership, numbers := p.Ownership, in.Observed[1].GetOwner()
	if p.acceptsGroup(found.GetGroup()) || p.acceptsGroup(formatID(found.GetGid())) {
		ownership.Group, numbers = "", &executorv1.OwnerState{Uid: numbers.Uid}
	}
	metadata, err := ownership.metadata(numbers, p.Mode.of(found, found.GetType(), 0))
	if err != nil {
		return d, err
	}
	if d.revives(p.Path, found, metadata) {
		return d, nil
	}
	if d.compareMetadata(found, ownership, metadata); d.Changed() {
		d.changePath(found, metadata)
	}
	for _, e := range found.GetEntries() {
		if e.GetType() != typeFile {
			continue
		}
		if err := p.compareEntry(&d, found, e, in); err != nil {
			return d, err
		}
	}
	return d, nil
}

// compareEntry compares one file of the directory. Its changes name the file.
func (p *Permissions) compareEntry(d *Diff, dir *executorv1.PathState, e *executorv1.DirectoryEntry, in Input) error {
	found := entryState(e)
	found.Path = path.Join(dir.GetPath(), e.GetPath())
	metadata, err := p.metadata(in.Observed[1].GetOwner(), p.Mode.of(found, typeFile, 0))
	if err != nil {
		return err
	}
	var own Diff
	if own.compareMetadata(found, p.Ownership, metadata); !own.Changed() {
		return nil
	}
	for _, other := range slices.Concat(in.Scope.OfKind("file"), in.Scope.OfKind("download")) {
		if paths := Paths(other.Resource); !slices.Contains(paths, found.GetPath()) && !slices.Contains(paths, path.Join(p.Path, e.GetPath())) {
			continue
		}
		if !p.shares(other.Resource) {
			return mendedBy(fmt.Errorf("%s wants an owner or a mode that this would undo", other.ID))
		}
		// Both may act on one observation, so both must arrive at one mode.
		if stated := statedMode(other.Resource).of(found, typeFile, 0); stated != nil && p.Mode != nil {
			metadata.Mode = new(uint32(p.Mode.apply(*stated, false)))
		}
	}
	if d.revives(path.Join(p.Path, e.GetPath()), found, metadata) {
		return nil
	}
	first := len(d.Changes)
	d.compareMetadata(found, p.Ownership, metadata)
	for _, change := range d.Changes[first:] {
		change.Before += " on " + strings.ToValidUTF8(found.GetPath(), "?")
	}
	d.changePath(found, metadata)
	return nil
}

// statedMode returns the mode that a file or a download declares, or nil.
func statedMode(r Resource) *ModeRule {
	switch r := r.(type) {
	case *File:
		return r.Mode
	case *Download:
		return r.Mode
	}
	return nil
}

func (p *Permissions) acceptsGroup(group string) bool {
	return group != "" && slices.Contains(p.AcceptGroups, group)
}

// allows reports whether the path may have the owner and group that another resource wants.
func (p *Permissions) allows(other Ownership) bool {
	if p.acceptsGroup(string(other.Group)) {
		other.Group = ""
	}
	return p.agrees(other)
}

// shares lets any other resource manage the path, unless it wants another owner or mode.
func (p *Permissions) shares(other Resource) bool {
	switch other := other.(type) {
	case *File:
		return p.allows(other.Ownership) && other.Mode.survives(p.Mode, false)
	case *Download:
		return p.allows(other.Ownership) && other.Mode.survives(p.Mode, false)
	case *Directory:
		return p.allows(other.Ownership) && other.Mode.survives(p.Mode, true)
	case *Tree:
		return p.allows(other.Ownership) && other.DirMode.survives(p.Mode, true)
	case *Permissions: // It has another name for the path.
		return p.allows(other.Ownership) && other.Mode.survives(p.Mode, false) && other.Mode.survives(p.Mode, true)
	}
	return true
}

func (p *Permissions) after() []ID {
	providers := []ID{{"file", p.Path}, {"download", p.Path}, {"directory", p.Path}, {"symlink", p.Path}, {"archive", p.Path}, {"tree", p.Path}, editsID(p.Path), homeID(p.Path)}
	return append(append(containers(p.Path), providers...), p.accounts()...)
}

func (p *Permissions) paths() []string { return []string{p.Path} }
func (p *Permissions) guarded() bool   { return controlsLogin(p.Path) }
func (*Permissions) adjusts()          {}

// adjuster changes a path that is there anyway. It neither needs the path, nor keeps it from being removed.
type adjuster interface{ adjusts() }

// Adjusts reports whether r only sets the owner or mode of its paths, if they exist.
func Adjusts(r Resource) bool { return has[adjuster](r) }
