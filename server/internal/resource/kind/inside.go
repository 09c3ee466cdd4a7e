package kind

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// This file divides a directory between a resource that reaches all through it and the others
// that manage paths inside. Those win, since they are the more specific.

// inside holds the other resources that manage a path in a directory, by the member name of that path.
type inside map[string][]Declared

// inside returns the others in the directory that a resource is named after, and that resolves to another name.
func (s *Scope) inside(own ID, resolved string) inside {
	others := make(inside)
	for _, c := range slices.Concat(claimsOf(s.all), s.aliased) {
		other := s.all[c.owner]
		for _, root := range []string{own.Name, resolved} {
			if name, ok := strings.CutPrefix(c.path+"/", root+"/"); ok && other.ID != own {
				name = path.Join("/", name)
				others[name] = append(others[name], other)
				break
			}
		}
	}
	return others
}

// above yields the resources at a member's name and at each directory above it, nearest first.
// With each comes the member's name as seen from there, which is "/" for its own.
func (others inside) above(name string) iter.Seq2[Declared, string] {
	return func(yield func(Declared, string) bool) {
		for dir := name; len(others) > 0; dir = path.Dir(dir) {
			for _, other := range others[dir] {
				if !yield(other, path.Join("/", strings.TrimPrefix(name, dir))) {
					return
				}
			}
			if dir == "/" {
				return
			}
		}
	}
}

// owns reports whether another resource has the path at a name, and so all that lies under it.
func (others inside) owns(name string) bool {
	return slices.ContainsFunc(others[name], func(d Declared) bool { return !Adjusts(d.Resource) })
}

// share is how much of a member is left to an archive or a tree.
type share int

const (
	nothing     share = iota
	firstCopy         // others edit it, so it is put there only if it is missing
	contentOnly       // it keeps its owner and mode, once it exists
	everything
)

// skips reports whether a member is left as it was found.
func (s share) skips(found *executorv1.PathState) bool {
	return s == nothing || s == firstCopy && found.GetType() != typeAbsent
}

// leave returns what the other resources leave of a member.
func (others inside) leave(m Member) (share, error) {
	own := everything
	for other, rest := range others.above(m.Name) {
		// One at the directory itself is no more specific about what that holds.
		atRoot := rest == m.Name
		_, isLink := other.Resource.(*Symlink)
		switch {
		case !atRoot && (isLink || isAbsent(other.Resource) && !IsEdit(other.Resource)):
			return nothing, nil
		case rest == "/":
			own = min(own, leftOf(m, other.Resource))
		case provides(other.Resource, rest):
			own = nothing
		case purges(other.Resource, rest, m.isDirectory()):
			return nothing, fmt.Errorf("%s would purge the member %q", other.ID, m.Name[1:])
		case !atRoot && isDeep(other.Resource):
			own = min(own, contentOnly)
		}
	}
	return own, nil
}

// leftOf returns what a resource at a member's own path leaves of it.
func leftOf(m Member, other Resource) share {
	file, isFile := other.(*File)
	switch {
	case IsEdit(other):
		return firstCopy
	case isFile && file.wantedSHA256() != "":
		return nothing
	case isFile, m.isDirectory(), Adjusts(other):
		return contentOnly
	}
	return nothing
}

// provides reports whether r is a tree that has a member of this name.
func provides(r Resource, name string) bool {
	tree, ok := r.(*Tree)
	if ok {
		_, ok = tree.member(name)
	}
	return ok
}

// purges reports whether r would remove a path below its own that nothing manages.
func purges(r Resource, name string, isDirectory bool) bool {
	switch r := r.(type) {
	case *Directory:
		return r.Purge
	case *Tree:
		return r.Purge && !r.excludes(name, isDirectory)
	}
	return false
}

func isDeep(r Resource) bool {
	dir, ok := r.(*Directory)
	return ok && dir.reachesBelow()
}

// reachesDown reports whether r sets the owner or mode of a path below its own, whatever that holds.
func reachesDown(r Resource, name string, isDirectory bool) bool {
	p, isPermissions := r.(*Permissions)
	return isDeep(r) || isPermissions && p.Entries && !isDirectory && path.Dir(name) == "/"
}

// yieldMetadata takes out of the metadata that is wanted for a path all that other resources decide.
func (others inside) yieldMetadata(name string, found *executorv1.PathState, want *executorv1.Metadata) {
	isDirectory := found.GetType() == typeDirectory
	for other, rest := range others.above(name) {
		r := other.Resource
		if _, isArchive := r.(*Archive); rest != "/" && !isArchive && !provides(r, rest) && !reachesDown(r, rest, isDirectory) {
			continue
		}
		stated, canState := r.(interface{ ownership() Ownership })
		if !canState && !IsEdit(r) {
			want.Reset() // It has its own idea of the owner and mode.
			return
		}
		if canState && stated.ownership().Owner != "" {
			want.Uid = nil
		}
		if canState && stated.ownership().Group != "" {
			want.Gid = nil
		}
		if decidesMode(r, rest, isDirectory) {
			want.Mode = nil
		} else if want.Mode != nil && WritesText(r) && Private(found) { // It may hold a secret.
			*want.Mode &= found.GetMode()
		}
	}
}

// decidesMode reports whether r gives a mode to its own path, or to one below that it reaches.
func decidesMode(r Resource, name string, isDirectory bool) bool {
	switch r := r.(type) {
	case editor:
		return false
	case *File:
		return r.Mode != nil
	case *Download:
		return r.Mode != nil
	case *Permissions:
		return r.Mode != nil
	case *Directory:
		return r.Mode != nil || !isDirectory && r.FileMode != nil
	case *Tree:
		m, _ := r.member(name)
		return r.ruleFor(m) != nil || m.isProgram()
	}
	return true
}
