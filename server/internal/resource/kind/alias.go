package kind

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// maxLinks is the kernel's limit on the links in one path.
const maxLinks = 40

// Aliases works out where a catalogue's paths lead on one node. A path can have several
// names there: /bin/sh is /usr/bin/sh if /bin is a link, or a bind mount.
type Aliases struct {
	scope  *Scope
	probes []*executorv1.Probe
	routes []route
}

// route is the way to a path that a resource manages.
type route struct {
	declared claim
	// probe is the index of the probe that resolves all of the path but rest.
	probe int
	rest  string
	// leadsTo and via are the latest answer: the resolved path, and the links on the way to it.
	// Each is the first of the names that mounts give it.
	leadsTo string
	via     []string
	// names holds all the names that mounts give the resolved path.
	names []string
}

// NewAliases returns the aliases of a scope's paths, of which it knows none until Resolve.
func NewAliases(scope *Scope) *Aliases {
	targets := make(map[string]string)
	for _, d := range scope.all {
		if link, ok := d.Resource.(*Symlink); ok && !link.absent() {
			targets[link.Path] = link.Target
		}
	}
	a := &Aliases{scope: scope, probes: []*executorv1.Probe{mountTableProbe()}}
	asked := make(map[string]int)
	for _, c := range claimsOf(scope.all) {
		// Most paths share their directory, and so their probe.
		start, rest := path.Split(c.path)
		if follows(scope.all[c.owner].Resource, c.path) {
			start, rest = c.path+"/", ""
		}
		start = throughDeclaredLinks(start, targets)
		if _, ok := asked[start]; !ok {
			asked[start] = len(a.probes)
			a.probes = append(a.probes, PathProbe(&executorv1.PathProbe{Path: start, Follow: true}))
		}
		a.routes = append(a.routes, route{declared: c, probe: asked[start], rest: rest})
	}
	return a
}

// follows reports whether r manages what a link at p leads to, and not the link.
func follows(r Resource, p string) bool {
	for _, probe := range r.Probes() {
		if asked := probe.GetPath(); asked.GetPath() == p {
			return asked.GetFollow()
		}
	}
	return has[sharer](r) // An archive or a mount.
}

// throughDeclaredLinks rewrites a directory, which ends in a slash, as if the
// catalogue's own links were in place already.
func throughDeclaredLinks(dir string, targets map[string]string) string {
	for i, followed := 0, 0; i < len(dir) && followed < maxLinks; i++ {
		if dir[i] != '/' {
			continue
		}
		if target, ok := targets[dir[:i]]; ok {
			if !path.IsAbs(target) {
				parent, _ := path.Split(dir[:i])
				target = parent + target
			}
			dir, i, followed = strings.TrimSuffix(target, "/")+dir[i:], 0, followed+1
		}
	}
	return dir
}

// Probes returns the questions whose answers Resolve needs.
func (a *Aliases) Probes() []*executorv1.Probe { return a.probes }

// Resolve takes the answers to Probes, in order. From then on the scope knows
// each path by its resolved name too. A path that the node could not resolve has no alias.
func (a *Aliases) Resolve(answers []*executorv1.Observation) {
	a.scope.resolved, a.scope.aliased = make(pathSet), nil
	mounts := parseMountTable(string(answers[0].GetPath().GetContent()))
	for i := range a.routes {
		r := &a.routes[i]
		found := answers[r.probe].GetPath()
		if r.leadsTo, r.via, r.names = "", nil, nil; found.GetPath() == "" {
			continue
		}
		names := mounts.names(path.Join(found.GetPath(), r.rest))
		r.leadsTo, r.names = names[0], slices.Clip(names)
		for _, name := range names {
			if name != r.declared.path {
				a.scope.aliased = append(a.scope.aliased, claim{name, r.declared.owner})
			}
		}
		for _, link := range found.GetVia() {
			linkNames := mounts.names(link)
			r.via, names = append(r.via, linkNames[0]), append(names, linkNames...)
		}
		if owner := a.scope.all[r.declared.owner].Resource; !Adjusts(owner) {
			for _, name := range names {
				a.scope.resolved.add(name, !isAbsent(owner))
			}
		}
	}
}

// Conflict returns an error if two resources manage one path under two names, and disagree.
func (a *Aliases) Conflict() error {
	managed := make(map[string]bool)
	for _, r := range a.routes {
		managed[r.leadsTo] = true
	}
	byPath := make(map[string][]claim)
	for _, r := range a.routes {
		// A link that the catalogue manages may be about to lead elsewhere.
		if r.leadsTo != "" && !slices.ContainsFunc(r.via, func(link string) bool { return managed[link] }) {
			byPath[r.leadsTo] = append(byPath[r.leadsTo], r.declared)
		}
	}
	for _, p := range slices.Sorted(maps.Keys(byPath)) {
		for x, y := range clashes(a.scope.all, byPath[p]) {
			// Conflicts has judged those with one name.
			if first, second := a.scope.all[x.owner], a.scope.all[y.owner]; x.path != y.path && !agree(first.Resource, second.Resource) {
				return fmt.Errorf("%s and %s would undo each other's changes: on this node, %s and %s are one path", first.ID, second.ID, x.path, y.path)
			}
		}
	}
	return nil
}

// agree reports whether two resources that each manage the whole of one path can both hold.
func agree(a, b Resource) bool {
	if isAbsent(a) || isAbsent(b) {
		return isAbsent(a) == isAbsent(b)
	}
	switch a := a.(type) {
	case *File:
		b, ok := b.(*File)
		return ok && unopposed(a.sha256(), b.sha256()) && unopposed(a.Mode, b.Mode) && a.agrees(b.Ownership)
	case *Directory:
		b, ok := b.(*Directory)
		return ok && unopposed(a.Mode, b.Mode) && a.agrees(b.Ownership)
	case *Symlink:
		b, ok := b.(*Symlink)
		return ok && a.Target == b.Target
	}
	return false
}

func (o Ownership) agrees(other Ownership) bool {
	return unopposed(o.Owner, other.Owner) && unopposed(o.Group, other.Group)
}

// unopposed reports whether two values of an attribute are equal, or one is left out.
func unopposed[T comparable](a, b T) bool {
	var unset T
	return a == unset || b == unset || reflect.DeepEqual(a, b)
}
