package kind

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/internal/exclusion"
)

// This file has what an archive and a tree share: both put members into a directory.

// Member is a file, directory or symbolic link of an archive, or of a folder of the site.
type Member struct {
	// Name is as an archive gives it, and not to be trusted. Once laid out, it is clean and starts with a slash.
	Name     string
	Mode     Mode
	Modified time.Time
	// Content is set for a file, Target for a link, and neither for a directory.
	Content *Blob
	Target  string

	// implied marks a directory that was not given, though it has members inside.
	implied bool
}

func (m Member) isDirectory() bool { return m.Content == nil && m.Target == "" }

// layout is members as they are placed, sorted by name. The first is the directory itself, named "/".
type layout []Member

// layOut adds the parents that members lack. Their names must be clean, and start with a slash.
// Of two members with one name, the later counts.
func layOut(members []Member) (layout, error) {
	byName := make(map[string]Member, len(members))
	for _, m := range members {
		byName[m.Name] = m
	}
	for _, m := range members {
		for dir := range Parents(m.Name) {
			if parent, ok := byName[dir]; !ok {
				byName[dir] = Member{Name: dir, Mode: newDirectoryMode, implied: true}
			} else if !parent.isDirectory() {
				return nil, fmt.Errorf("the member %q lies under %q, which is not a directory", m.Name[1:], dir[1:])
			}
		}
	}
	byName["/"] = Member{Name: "/", Mode: newDirectoryMode, implied: true}
	return slices.SortedFunc(maps.Values(byName), func(a, b Member) int { return strings.Compare(a.Name, b.Name) }), nil
}

func (l layout) find(name string) (_ Member, found bool) {
	i, found := slices.BinarySearchFunc(l, name, func(m Member, name string) int { return strings.Compare(m.Name, name) })
	if !found {
		return Member{}, false
	}
	return l[i], true
}

// Exclusion is the attribute that leaves members out.
type Exclusion struct {
	Exclude []string `attr:"exclude,meta" doc:"[Patterns](#patterns) for paths inside it that are left alone, such as *.log or /uploads."`
}

func (e Exclusion) validate() error {
	for _, pattern := range e.Exclude {
		if err := exclusion.Check(pattern); err != nil {
			return invalid("exclude", "%q %v", pattern, err)
		}
	}
	return nil
}

// without returns the members that are not excluded. It leaves its argument as it is.
func (e Exclusion) without(members []Member) []Member {
	if len(e.Exclude) == 0 {
		return members
	}
	patterns := exclusion.New(e.Exclude)
	return slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return patterns.Excludes(m.Name[1:], m.isDirectory()) })
}

// ensureMember makes what was found a member, with the wanted metadata.
func (d *Diff) ensureMember(m Member, found *executorv1.PathState, o Ownership, metadata *executorv1.Metadata) error {
	switch {
	case m.Target != "":
		return d.ensureSymlink(found, m.Target)
	case m.isDirectory():
		d.ensureDirectory(found, o, metadata)
		return checkType(found, typeDirectory, nil)
	}
	before, differs := len(d.Changes), found.GetSha256() != m.Content.SHA256
	if differs {
		d.compareHash(found, m.Content.SHA256)
	}
	switch d.compareMetadata(found, o, metadata); {
	case len(d.Changes) == before:
	case differs, found.GetLinks() > 1: // Its other names, wherever they are, must keep their owner and mode.
		if !m.Modified.IsZero() {
			metadata.Modified = new(m.Modified.Unix())
		}
		d.write(found, metadata, d.streamed(m.Content.SHA256, m.Content.opener()))
	default:
		d.changePath(found, metadata).Expect.Inode = found.GetInode()
	}
	return checkType(found, typeFile, new(false))
}

// summary keeps short the changes of a resource that has any number of paths.
// It names the first few, and counts the rest. The operations are never cut short.
type summary struct {
	// most is how many paths are named, and count how many differ so far.
	most, count int
}

// maxNamed is how many paths the diff of a tree or a deep directory names.
const maxNamed = 50

func (s *summary) full() bool { return s.count >= s.most }

// add takes the changes from first on as those of one path.
func (s *summary) add(d *Diff, first int, found *executorv1.PathState) {
	if len(d.Changes) == first {
		return
	}
	if s.full() {
		d.Changes = d.Changes[:first]
	} else if found.GetType() == typeAbsent {
		d.Changes = d.Changes[:first+1]
	}
	for _, change := range d.Changes[first:] {
		change.Attribute += ofPath + found.GetPath()
	}
	s.count++
}

// ofPath joins an attribute to the one of a resource's many paths that it is about.
const ofPath = " of "

// finish records how many paths were not named.
func (s *summary) finish(d *Diff, attribute string) {
	if s.count > s.most {
		d.change(attribute, "", fmt.Sprintf("%d more", s.count-s.most))
	}
}

// altersLogin reports whether an operation is on a path that could keep Suil from logging in.
func (d *Diff) altersLogin(logins []string) bool {
	return slices.ContainsFunc(d.Operations, func(op *executorv1.Operation) bool {
		change := op.GetChangePath()
		// sshd ignores the keys in a home that has the wrong owner or mode.
		isHome := change.GetExpect().GetType() == typeDirectory && slices.Contains(logins, path.Base(change.GetPath()))
		return isHome || controlsLogin(change.GetPath())
	})
}
