package kind

import (
	"cmp"
	"fmt"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Symlink is a symbolic link.
type Symlink struct {
	Path   string `attr:"path,key" doc:"The link's absolute path. Missing parents are made, and a regular file there is replaced."`
	Target string `attr:"target" doc:"What it leads to, which need not exist."`
	Set
	Loss
	State State `attr:"state,meta" doc:"present (the default) or absent. Absent removes only a link."`
}

// Validate implements Resource.
func (s *Symlink) Validate() error {
	if s.Target == "" && !s.absent() {
		return invalid("target", `is required, unless state is "absent"`)
	}
	if strings.Contains(s.Target, "\x00") {
		return invalid("target", "must not hold a NUL byte")
	}
	return cmp.Or(validatePath("path", s.Path), s.State.validate(), s.validate())
}

// Probes implements Resource.
func (s *Symlink) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{PathProbe(&executorv1.PathProbe{Path: s.Path, WantedTarget: s.Target})}
}

// Diff implements Resource.
func (s *Symlink) Diff(in Input) (Diff, error) {
	d := Diff{Set: s.Set}
	found := in.Observed[0].GetPath()
	if !s.absent() {
		err := d.ensureSymlink(found, s.Target)
		return d, err
	}
	if found.GetType() != typeSymlink && found.GetType() != typeAbsent {
		return d, inTheWay(found, typeSymlink)
	}
	d.remove(found)
	return d, nil
}

// ensureSymlink makes what was found a link to target.
func (d *Diff) ensureSymlink(found *executorv1.PathState, target string) error {
	switch found.GetType() {
	case typeSymlink:
		if found.GetTarget() == target {
			return nil
		}
	case typeAbsent, typeFile:
		d.create(found)
	default:
		return inTheWay(found, typeSymlink)
	}
	if found.GetWantedTargetLoops() {
		return fmt.Errorf("%s leads to %s on this node, so the link would lead to itself", target, found.GetPath())
	}
	d.change("target", found.GetTarget(), target)
	d.changePath(found, nil).Becomes = &executorv1.ChangePath_Symlink{Symlink: target}
	return nil
}

func (s *Symlink) paths() []string { return []string{s.Path} }
func (s *Symlink) after() []ID     { return containers(s.Path) }
func (s *Symlink) absent() bool    { return s.State == Absent }
func (s *Symlink) guarded() bool   { return controlsLogin(s.Path) }
