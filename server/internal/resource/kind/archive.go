package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// maxMembersShown is how many of an archive's members a diff names.
const maxMembersShown = 10

// Archive is the members of an archive, unpacked into a directory.
type Archive struct {
	Path string `attr:"path,key" doc:"The directory to unpack into. What it holds besides the members is left alone."`
	Origin
	Ownership
	Strip int64 `attr:"strip,meta" doc:"How many leading parts to drop from each member's name. exclude sees the names without them."`
	Exclusion
	Loss

	members layout
}

// Validate implements Resource.
func (a *Archive) Validate() error {
	if a.Strip < 0 {
		return invalid("strip", "must not be negative")
	}
	return cmp.Or(validatePath("path", a.Path), a.Origin.validate(), a.Exclusion.validate())
}

func (a *Archive) prepare(ctx context.Context, f Fetcher) (Resource, error) {
	blob, err := a.blob(ctx, f)
	if err != nil {
		return nil, err
	}
	members, err := f.Unpack(ctx, blob)
	if err != nil {
		return nil, err
	}
	if members, err = stripped(members, int(a.Strip)); err != nil {
		return nil, err
	}
	if members = a.without(members); len(members) == 0 {
		return nil, errors.New("the archive has nothing to unpack: exclude matches every member")
	}
	prepared := *a
	prepared.members, err = layOut(members)
	return &prepared, err
}

// stripped returns members under the names that they get in the directory. It refuses any that would land outside.
func stripped(members []Member, strip int) (inside []Member, _ error) {
	for _, m := range members {
		parts := strings.FieldsFunc(m.Name, func(r rune) bool { return r == '/' })
		if slices.Contains(parts, "..") {
			return nil, fmt.Errorf("the archive's member %q leads out of its directory", m.Name)
		}
		if name := path.Join(parts[min(strip, len(parts)):]...); name != "" && name != "." {
			m.Name = "/" + name
			inside = append(inside, m)
		}
	}
	if len(inside) == 0 {
		return nil, errors.New("the archive has nothing to unpack: is strip too large?")
	}
	return inside, nil
}

// Probes implements Resource.
func (a *Archive) Probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{a.probe()}
	for _, m := range a.members {
		probe := &executorv1.PathProbe{Path: path.Join(a.Path, m.Name), Hash: m.Content != nil, Follow: m.isDirectory(), WantedTarget: m.Target}
		probes = append(probes, PathProbe(probe))
	}
	return probes
}

// Diff implements Resource.
func (a *Archive) Diff(in Input) (Diff, error) {
	var d Diff
	root := in.Observed[1].GetPath().GetPath()
	others, differing := in.Scope.inside(ID{"archive", a.Path}, root), summary{most: maxMembersShown}
	for i, m := range a.members {
		found := in.Observed[1+i].GetPath()
		share, err := others.leave(m)
		if err != nil {
			return d, err
		} else if share.skips(found) {
			continue
		}
		// A directory that was there before the archive, such as /usr/local/bin, is not the archive's to give away.
		if m.isDirectory() && !in.Created {
			share = min(share, contentOnly)
		}
		if !strings.HasPrefix(found.GetPath()+"/", root+"/") {
			return d, fmt.Errorf("a symbolic link takes %s out of the directory, to %s", path.Join(a.Path, m.Name), found.GetPath())
		}
		first := len(d.Changes)
		if err := a.diffMember(&d, m, share, found, in.Observed[0].GetOwner()); err != nil {
			return d, err
		}
		differing.add(&d, first, found)
	}
	differing.finish(&d, "members")
	d.Guard = d.altersLogin(in.Logins)
	return d, nil
}

func (a *Archive) diffMember(d *Diff, m Member, own share, found *executorv1.PathState, owner *executorv1.OwnerState) error {
	metadata, err := a.metadata(owner, &m.Mode)
	switch exists := found.GetType() != typeAbsent; {
	case err != nil:
		return err
	case exists && own != everything:
		metadata.Reset()
	case exists && m.implied:
		metadata.Mode = nil
	}
	return d.ensureMember(m, found, a.Ownership, metadata)
}

func (a *Archive) paths() []string { return []string{a.Path} }

func (a *Archive) after() []ID {
	return slices.Concat(containers(a.Path), a.accounts(), []ID{{"directory", a.Path}})
}

func (a *Archive) shares(other Resource) bool { return onlyContains(other) }
