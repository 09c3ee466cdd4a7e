package kind

import (
	"fmt"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Permissions is the owner and mode of a path that something else provides.
type Permissions struct {
	Path string `attr:"path,key" doc:"The absolute path of a file or a directory."`
	Ownership
	Mode   *ModeRule `attr:"mode,meta" doc:"Its mode."`
	Follow bool      `attr:"follow,meta" doc:"Whether to go through a symbolic link at the path. Without this, a link is an error."`
}

// Validate implements Resource.
func (p *Permissions) Validate() error {
	if p.Mode == nil && p.Ownership == (Ownership{}) {
		return invalid("", "needs mode, owner or group")
	}
	return validatePath("path", p.Path)
}

// Probes implements Resource.
func (p *Permissions) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{pathProbe(&executorv1.PathProbe{Path: p.Path, Follow: p.Follow}), p.probe()}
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
	metadata, err := p.metadata(in.Observed[1].GetOwner(), p.Mode.of(found, found.GetType(), 0))
	if err != nil {
		return d, err
	}
	if d.compareMetadata(found, p.Ownership, metadata); d.Changed() {
		d.changePath(found, metadata)
	}
	return d, nil
}

// shares lets any other resource manage the path, unless it wants another owner or mode.
func (p *Permissions) shares(other Resource) bool {
	switch other := other.(type) {
	case *File:
		return p.agrees(other.Ownership) && other.Mode.survives(p.Mode, false)
	case *Download:
		return p.agrees(other.Ownership) && other.Mode.survives(p.Mode, false)
	case *Directory:
		return p.agrees(other.Ownership) && other.Mode.survives(p.Mode, true)
	case *Permissions: // It has another name for the path.
		return p.agrees(other.Ownership) && other.Mode.survives(p.Mode, false) && other.Mode.survives(p.Mode, true)
	}
	return true
}

func (p *Permissions) after() []ID {
	providers := []ID{{"file", p.Path}, {"download", p.Path}, {"directory", p.Path}, {"symlink", p.Path}, {"archive", p.Path}, editsID(p.Path), homeID(p.Path)}
	return append(append(containers(p.Path), providers...), p.accounts()...)
}

func (p *Permissions) paths() []string { return []string{p.Path} }
func (p *Permissions) guarded() bool   { return controlsLogin(p.Path) }
func (*Permissions) adjusts()          {}

// adjuster changes a path that is there anyway. It neither needs the path, nor keeps it from being removed.
type adjuster interface{ adjusts() }

// Adjusts reports whether r only sets the owner or mode of its paths, if they exist.
func Adjusts(r Resource) bool { return has[adjuster](r) }
