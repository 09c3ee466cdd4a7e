package kind

import (
	"bytes"
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// This file has what each kind leaves on a node besides whole paths, and what it takes on from others.

func (l *Line) trace(f *footprint)  { f.addText(traceLine, l.Line) }
func (b *Block) trace(f *footprint) { f.addText(traceBlock, strings.Join(b.lines(), "\n")) }
func (*Edit) coauthors()            {}

// addText counts text as created only if it was added to the end, and so took the place of nothing.
// A file that the edit makes is traced as empty, which is how it must be to be removed.
func (f *footprint) addText(of storev1.TraceKind, text string) {
	found := f.in.Observed[0].GetPath()
	if len(f.diff.Operations) == 0 {
		f.add(of, found.GetPath(), text, false)
		return
	}
	old, edited := f.in.Observed[len(f.in.Observed)-1].GetPath().GetContent(), f.diff.Operations[0].GetChangePath().GetFile().GetData()
	if t := f.add(of, found.GetPath(), text, true); len(edited)-len(old) <= len(text) || !bytes.HasPrefix(edited, old) {
		t.Origin = rewritten
	}
	if found.GetType() == typeAbsent {
		f.add(traceFile, found.GetPath(), EmptySHA256, true)
	}
}

func (l *Line) inherits(_ *Applied, t *Trace, digest Digester) bool {
	return t.GetKind() == traceLine && !l.absent() && digest(l.Line) == t.GetDigest()
}

func (p *Package) trace(f *footprint) {
	f.add(tracePackage, p.Name, "", f.diff.Creates)
	if isTrue(p.Hold) {
		f.add(traceHold, p.Name, "", f.changes("hold"))
	}
}

func (p *Package) inherits(_ *Applied, t *Trace, _ Digester) bool {
	samePackage := t.GetName() == withoutArchitecture(p.Name) || withoutArchitecture(t.GetName()) == p.Name
	return samePackage && (t.GetKind() == tracePackage || t.GetKind() == traceHold)
}

func (s *Service) trace(f *footprint) {
	if isTrue(s.Running) {
		f.add(traceRunning, s.unit(), "", f.changes("running"))
	}
	if isTrue(s.Enabled) {
		f.add(traceEnabled, s.unit(), "", f.changes("enabled"))
	}
	if isTrue(s.Masked) {
		f.add(traceMasked, s.unit(), "", f.changes("masked"))
	}
}

func (s *Service) inherits(_ *Applied, t *Trace, _ Digester) bool {
	return isUnit(t) && t.GetName() == s.unit()
}

func isUnit(t *Trace) bool {
	return t.GetKind() == traceRunning || t.GetKind() == traceEnabled || t.GetKind() == traceMasked
}

// trace counts a password as Suil's even if it matched: nobody arrives at a salted hash by chance.
func (u *User) trace(f *footprint) {
	f.add(traceUser, u.Name, "", f.diff.Creates)
	had := f.in.Observed[0].GetUser().GetGroups()
	for _, group := range slices.Compact(slices.Sorted(slices.Values(u.Groups))) {
		if !slices.Contains(f.Secret, "groups") {
			f.addPart(ID{"membership", u.Name + ":" + group}, traceMembership, group, "", f.in.Created || !slices.Contains(had, group))
		}
	}
	if opensAccount(u.PasswordHash) {
		f.addPart(ID{"password", u.Name}, tracePassword, u.Name, u.PasswordHash, true)
	}
}

// opensAccount reports whether any password matches a hash.
func opensAccount(hash string) bool { return hash != "" && hash[0] != '!' && hash[0] != '*' }

func (u *User) inherits(left *Applied, t *Trace, _ Digester) bool {
	switch {
	case left.GetPartOf().GetName() != u.Name:
		return false
	case t.GetKind() == traceMembership:
		return u.absent() || u.ExclusiveGroups || slices.Contains(u.Groups, t.GetName())
	}
	return t.GetKind() == tracePassword && (u.absent() || u.PasswordHash != "")
}

func (g *Group) trace(f *footprint) { f.add(traceGroup, g.Name, "", f.diff.Creates) }

func (m *Mount) trace(f *footprint) {
	old := fstab(splitLines(string(f.in.Observed[0].GetPath().GetContent()))).find(m.Path)
	f.add(traceMount, m.Path, m.entry(old).String(), old.source == "" && f.in.Observed[1].GetMount().GetMount() == nil)
}

func (*Mount) coauthors() {}

func (t *NftTable) trace(f *footprint) {
	f.add(traceTable, t.family(), "", len(f.in.Observed[1].GetNftTable().GetLive()) == 0)
}
