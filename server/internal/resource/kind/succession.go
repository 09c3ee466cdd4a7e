package kind

import (
	"slices"
)

// Succession tells what a catalogue still wants of the things that earlier ones left on a node.
type Succession struct {
	scope  *Scope
	digest Digester
	// owners holds the resources that manage each path, and below one that needs each
	// directory. Both know a path by its declared name and by its resolved one.
	owners map[string][]Declared
	below  map[string]Declared
	// needers holds, for each resource that the catalogue's own would come after, the first of those.
	needers map[ID]ID
}

// Succession returns that of the aliases' catalogue. They must have been resolved.
func (a *Aliases) Succession(digest Digester) *Succession {
	s := &Succession{
		scope: a.scope, digest: digest,
		owners: make(map[string][]Declared), below: make(map[string]Declared), needers: make(map[ID]ID),
	}
	for _, r := range slices.Backward(a.routes) {
		owner := a.scope.all[r.declared.owner]
		if Adjusts(owner.Resource) {
			continue
		}
		for _, name := range slices.Compact([]string{r.declared.path, r.leadsTo}) {
			s.owners[name] = append(s.owners[name], owner)
			for dir := range Parents(name) {
				if !isAbsent(owner.Resource) {
					s.below[dir] = owner
				}
			}
		}
		for _, link := range r.via {
			s.below[link] = owner
		}
	}
	for _, d := range slices.Backward(a.scope.all) {
		for _, id := range ask(d.Resource, dependent.after) {
			if !isAbsent(d.Resource) && (!Adjusts(d.Resource) || id.Kind == "user" || id.Kind == "group") {
				s.needers[id] = d.ID
			}
		}
	}
	return s
}

// Heir returns the resource of the catalogue that now stands for one trace of a record that the catalogue lacks.
func (s *Succession) Heir(left *Applied, t *Trace) (_ ID, found bool) {
	inherits := func(d Declared) bool {
		return ask(d.Resource, func(h heir) bool { return h.inherits(left, t, s.digest) })
	}
	var candidates []Declared
	switch parent := IDOf(left.GetPartOf()); {
	case left.GetPartOf() != nil && s.scope.Declares(parent):
		candidates = []Declared{{parent, s.scope.byID[parent]}}
	case isPath(t):
		candidates, inherits = s.owners[t.GetName()], func(d Declared) bool { return !IsEdit(d.Resource) || !isAbsent(d.Resource) }
		if needer, needed := s.below[t.GetName()]; needed && t.GetKind() == traceParent && len(candidates) == 0 {
			return needer.ID, true
		}
	case isText(t):
		candidates = s.owners[t.GetName()]
		if i := slices.IndexFunc(candidates, func(d Declared) bool { return replacesWhole(d.Resource) }); i >= 0 {
			return candidates[i].ID, true
		}
	default:
		candidates = s.scope.OfKind(left.GetId().GetKind())
	}
	if i := slices.IndexFunc(candidates, inherits); i >= 0 {
		return candidates[i].ID, true
	}
	return ID{}, false
}

// replacesWhole reports whether r decides on all the content of its file.
func replacesWhole(r Resource) bool {
	file, isFile := r.(*File)
	_, isDownload := r.(*Download)
	return isDownload || isFile && (file.sha256() != "" || file.absent())
}

// needer returns a resource of the catalogue that could not do without one that has left it.
func (s *Succession) needer(left *Applied) (_ ID, found bool) {
	if t := left.GetTraces()[0]; isPath(t) {
		if needer, needed := s.below[t.GetName()]; needed {
			return needer.ID, true
		}
	}
	id, found := s.needers[IDOf(left.GetId())]
	return id, found
}
