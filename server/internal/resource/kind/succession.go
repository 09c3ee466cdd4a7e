package kind

import (
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Succession tells what a catalogue still wants of the things that earlier ones left on a node.
type Succession struct {
	scope  *Scope
	digest Digester
	// seen returns the answer to a probe of the catalogue, or nil if it was not asked.
	seen func(*executorv1.Probe) *executorv1.Observation
	// lines holds, by path, the lines of each file that lineOf has read, by digest.
	lines map[string]map[string]string
	// owners holds the resources that manage each path, and below one that needs each
	// directory. Both know a path by its declared name and by its resolved one.
	owners map[string][]Declared
	below  map[string]Declared
	// needers holds, for each resource that the catalogue's own would come after, the first of those.
	needers map[ID]ID
}

// Succession returns that of the aliases' catalogue. They must have been resolved.
func (a *Aliases) Succession(digest Digester, seen func(*executorv1.Probe) *executorv1.Observation) *Succession {
	s := &Succession{
		scope: a.scope, digest: digest, seen: seen, lines: make(map[string]map[string]string),
		owners: make(map[string][]Declared), below: make(map[string]Declared), needers: make(map[ID]ID),
	}
	for _, r := range slices.Backward(a.routes) {
		owner := a.scope.all[r.declared.owner]
		if Adjusts(owner.Resource) {
			continue
		}
		for _, name := range slices.Compact(append([]string{r.declared.path}, r.names...)) {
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
		return ask(d.Resource, func(h heir) bool { return h.inherits(left, t, s) })
	}
	var candidates []Declared
	switch parent := IDOf(left.GetPartOf()); {
	case left.GetPartOf() != nil && s.scope.Declares(parent):
		candidates = []Declared{{parent, s.scope.byID[parent]}}
	case isPath(t):
		candidates, inherits = s.owners[t.GetName()], func(d Declared) bool { return !IsEdit(d.Resource) || !isAbsent(d.Resource) }
		if len(candidates) == 0 {
			candidates = s.providers(t.GetName())
		}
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

// lineOf returns the line that a trace stands for, if the answer to a probe of its file has it.
func (s *Succession) lineOf(t *Trace, probe *executorv1.Probe) (line string, found bool) {
	if s.lines[t.GetName()] == nil {
		file := s.seen(probe).GetPath()
		if file == nil {
			return "", false
		}
		s.lines[t.GetName()] = make(map[string]string)
		for line := range strings.Lines(strings.TrimPrefix(string(file.GetContent()), byteOrderMark)) {
			s.lines[t.GetName()][s.digest(bare(line))] = bare(line)
		}
	}
	line, found = s.lines[t.GetName()][t.GetDigest()]
	return line, found
}

// Shed splits the record of a resource that is still declared. If it was an edit, and now has another
// line or another file, what it put there before has left the data, and becomes a record of its own.
func (s *Succession) Shed(a *Applied) (kept, shed *Applied) {
	if len(a.GetTraces()) == 0 || !isText(a.GetTraces()[0]) {
		return a, nil
	}
	text, r := a.GetTraces()[0], s.scope.byID[IDOf(a.GetId())]
	sameFile := slices.ContainsFunc(s.owners[text.GetName()], func(d Declared) bool { return d.Resource == r })
	if sameFile && ask(r, func(h heir) bool { return h.inherits(a, text, s) }) {
		return a, nil
	}
	shed = WithTraces(a, a.GetTraces()) // Succeeding it gives back what the resource still needs, such as its file.
	shed.Id = ID{a.GetId().GetKind(), a.GetId().GetName() + " (earlier, " + s.digest(text.GetName() + text.GetDigest())[:6] + ")"}.Proto()
	return WithTraces(a, nil), shed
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
