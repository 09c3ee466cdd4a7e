package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// maxMembersShown is how many of an archive's members a diff names.
const maxMembersShown = 10

// Member is a file, directory or symbolic link in an archive.
type Member struct {
	// Name is as the archive gives it, and not to be trusted.
	Name     string
	Mode     Mode
	Modified time.Time
	// Content is set for a file, Target for a link, and neither for a directory.
	Content *Blob
	Target  string

	// implied marks a directory that the archive leaves out, though it has members inside.
	implied bool
}

func (m Member) isDirectory() bool { return m.Content == nil && m.Target == "" }

// Archive is the members of an archive, unpacked into a directory.
type Archive struct {
	Path string `attr:"path,key" doc:"The directory to unpack into. What it holds besides the members is left alone."`
	Origin
	Ownership
	Strip int64 `attr:"strip,meta" doc:"How many leading parts to drop from each member's name."`

	// members have checked names and are sorted by them. The first is the directory itself.
	members []Member
}

// Validate implements Resource.
func (a *Archive) Validate() error {
	if a.Strip < 0 {
		return invalid("strip", "must not be negative")
	}
	return cmp.Or(validatePath("path", a.Path), a.validate())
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
	prepared := *a
	prepared.members, err = layOut(members, int(a.Strip))
	return &prepared, err
}

// layOut returns members as they will be placed in the directory, with the parents
// that the archive left out. It refuses any that would land outside.
func layOut(members []Member, strip int) ([]Member, error) {
	byName := make(map[string]Member)
	for _, m := range members {
		parts := strings.FieldsFunc(m.Name, func(r rune) bool { return r == '/' })
		if slices.Contains(parts, "..") {
			return nil, fmt.Errorf("the archive's member %q leads out of its directory", m.Name)
		}
		if name := path.Join(parts[min(strip, len(parts)):]...); name != "" && name != "." {
			m.Name = "/" + name
			byName[m.Name] = m
		}
	}
	if len(byName) == 0 {
		return nil, errors.New("the archive has nothing to unpack: is strip too large?")
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for dir := range Parents(name) {
			if parent, ok := byName[dir]; !ok {
				byName[dir] = Member{Name: dir, Mode: 0o755, implied: true}
			} else if !parent.isDirectory() {
				return nil, fmt.Errorf("the archive's member %q lies under %q, which is not a directory", name[1:], dir[1:])
			}
		}
	}
	byName["/"] = Member{Name: "/", Mode: 0o755, implied: true}
	return slices.SortedFunc(maps.Values(byName), func(a, b Member) int { return strings.Compare(a.Name, b.Name) }), nil
}

// Probes implements Resource.
func (a *Archive) Probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{a.probe()}
	for _, m := range a.members {
		probe := &executorv1.PathProbe{Path: path.Join(a.Path, m.Name), Hash: m.Content != nil, Follow: m.isDirectory(), WantedTarget: m.Target}
		probes = append(probes, pathProbe(probe))
	}
	return probes
}

// Diff implements Resource.
func (a *Archive) Diff(in Input) (Diff, error) {
	var d Diff
	root := in.Observed[1].GetPath().GetPath()
	others, differing := a.othersInside(in.Scope, root), 0
	for i, m := range a.members {
		found := in.Observed[1+i].GetPath()
		share, err := others.leave(m)
		if err != nil {
			return d, err
		} else if share == nothing || share == firstCopy && found.GetType() != typeAbsent {
			continue
		}
		// A directory that was there before the archive, such as /usr/local/bin, is not the archive's to give away.
		if m.isDirectory() && !in.Created {
			share = min(share, contentOnly)
		}
		if !strings.HasPrefix(found.GetPath()+"/", root+"/") {
			return d, fmt.Errorf("a symbolic link takes %s out of the directory, to %s", path.Join(a.Path, m.Name), found.GetPath())
		}
		shown := len(d.Changes)
		if err := a.diffMember(&d, m, share, found, in.Observed[0].GetOwner()); err != nil {
			return d, err
		}
		if len(d.Changes) == shown {
			continue
		}
		d.Guard = d.Guard || controlsLogin(found.GetPath())
		first := d.Changes[shown]
		first.Attribute = first.GetAttribute() + " of " + found.GetPath()
		if differing++; differing <= maxMembersShown {
			shown++
		}
		d.Changes = d.Changes[:shown]
	}
	if differing > maxMembersShown {
		d.change("members", "", fmt.Sprintf("%d more", differing-maxMembersShown))
	}
	return d, nil
}

func (a *Archive) diffMember(d *Diff, m Member, own share, found *executorv1.PathState, owner *executorv1.OwnerState) error {
	metadata, err := a.metadata(owner, &m.Mode)
	switch exists := found.GetType() != typeAbsent; {
	case err != nil:
		return err
	case m.Target != "":
		return d.ensureSymlink(found, m.Target)
	case exists && own != everything:
		metadata = &executorv1.Metadata{}
	case exists && m.implied:
		metadata.Mode = nil
	}
	if m.isDirectory() {
		d.ensureDirectory(found, a.Ownership, metadata)
		return checkType(found, typeDirectory, nil)
	}
	var content *executorv1.FileContent
	if found.GetSha256() != m.Content.SHA256 {
		d.compareHash(found, m.Content.SHA256)
		content = d.streamed(m.Content.SHA256, m.Content.opener())
		if !m.Modified.IsZero() {
			metadata.Modified = new(m.Modified.Unix())
		}
	}
	d.ensureFile(found, a.Ownership, metadata, content)
	return checkType(found, typeFile, new(false))
}

// share is how much of a member is the archive's to manage.
type share int

const (
	nothing     share = iota
	firstCopy         // others edit it, so it is unpacked only if it is missing
	contentOnly       // it keeps its owner and mode, once it exists
	everything
)

// inside holds the other resources that manage a path in an archive's directory, by the member name of that path.
type inside map[string][]Declared

func (a *Archive) othersInside(scope *Scope, resolved string) inside {
	others := make(inside)
	for _, c := range claimsOf(scope.all) {
		other := scope.all[c.owner]
		for _, root := range []string{a.Path, resolved} {
			if name, ok := strings.CutPrefix(c.path+"/", root+"/"); ok && other.ID != (ID{"archive", a.Path}) {
				name = path.Join("/", name)
				others[name] = append(others[name], other)
				break
			}
		}
	}
	return others
}

// leave returns what the other resources leave of a member. They win, since they are the more specific.
func (others inside) leave(m Member) (share, error) {
	own := everything
	for _, other := range others[m.Name] {
		switch r := other.Resource.(type) {
		case editor:
			own = min(own, firstCopy)
		case *File:
			if own = min(own, contentOnly); r.sha256() != "" {
				own = nothing
			}
		default:
			if own = min(own, contentOnly); !m.isDirectory() {
				own = nothing
			}
		}
	}
	for _, name := range append(slices.Collect(Parents(m.Name)), m.Name) {
		for _, other := range others[name] {
			if _, isLink := other.Resource.(*Symlink); name != "/" && (isLink || isAbsent(other.Resource) && !IsEdit(other.Resource)) {
				return nothing, nil
			}
			if dir, ok := other.Resource.(*Directory); ok && dir.Purge && name != m.Name {
				return nothing, fmt.Errorf("%s would purge the member %q", other.ID, m.Name[1:])
			}
		}
	}
	return own, nil
}

func (a *Archive) paths() []string { return []string{a.Path} }

func (a *Archive) after() []ID {
	return slices.Concat(containers(a.Path), a.accounts(), []ID{{"directory", a.Path}})
}

func (a *Archive) shares(other Resource) bool {
	dir, ok := other.(*Directory)
	return ok && !dir.Purge && !dir.absent()
}
