package kind

import (
	"bytes"
	"slices"
	"strings"

	storev1 "suil.dev/suil/gen/suil/store/v1"
)

// This file has what each kind leaves on a node besides whole paths, and what it takes on from others.

func (l *Line) trace(f *footprint) { f.addText(traceLine, l.Line) }
func (b *Block) trace(f *footprint) {
	f.addText(traceBlock, strings.Join(b.lines(), "\n")).Label = b.Name
}
func (*Edit) coauthors() {}

// addText counts text as created only if it took the place of nothing.
// A file that the edit makes is traced as empty, which is how it must be to be removed.
func (f *footprint) addText(of storev1.TraceKind, text string) *Trace {
	found := f.in.Observed[0].GetPath()
	t := f.add(of, found.GetPath(), text, f.diff.Changed())
	if !f.diff.Changed() {
		return t
	}
	old, edited := f.in.Observed[len(f.in.Observed)-1].GetPath().GetContent(), f.diff.Operations[0].GetChangePath().GetFile().GetData()
	if len(edited)-len(old) <= len(text) || !onlyInserts(old, edited) {
		t.Origin = rewritten
	}
	if found.GetType() == typeAbsent {
		f.add(traceFile, found.GetPath(), EmptySHA256, true)
	}
	return t
}

// onlyInserts reports whether a text, which is no shorter, is the old one with more in one place.
func onlyInserts(old, edited []byte) bool {
	same := 0
	for same < len(old) && old[same] == edited[same] {
		same++
	}
	return bytes.HasSuffix(edited, old[same:])
}

// inherits reports whether l has that line, or will replace or remove it. A line that is not in the file
// any more stays with the resource that it came from.
func (l *Line) inherits(left *Applied, t *Trace, s *Succession) bool {
	if t.GetKind() != traceLine {
		return false
	} else if s.digest(l.Line) == t.GetDigest() {
		return true
	}
	own := left.GetId().GetName() == l.Name
	if !own && l.match == nil {
		return false
	}
	line, found := s.lineOf(t, l.Probes()[0])
	return found && l.claims(line) || !found && own
}

func (b *Block) inherits(_ *Applied, t *Trace, _ *Succession) bool {
	return t.GetKind() == traceBlock && t.GetLabel() == b.Name
}

func (p *Package) trace(f *footprint) {
	f.add(tracePackage, p.Name, "", f.diff.Creates)
	if isTrue(p.Hold) {
		f.add(traceHold, p.Name, "", f.diff.changes("hold"))
	}
}

func (p *Package) inherits(_ *Applied, t *Trace, _ *Succession) bool {
	samePackage := t.GetName() == withoutArchitecture(p.Name) || withoutArchitecture(t.GetName()) == p.Name
	return samePackage && (t.GetKind() == tracePackage || t.GetKind() == traceHold)
}

func (s *Service) trace(f *footprint) {
	if isTrue(s.Running) {
		f.add(traceRunning, s.unit(), "", f.diff.changes("running"))
	}
	if isTrue(s.Enabled) {
		f.add(traceEnabled, s.unit(), "", f.diff.changes("enabled"))
	}
	if isTrue(s.Masked) {
		f.add(traceMasked, s.unit(), "", f.diff.changes("masked"))
	}
}

func (s *Service) inherits(_ *Applied, t *Trace, _ *Succession) bool {
	return isUnit(t) && t.GetName() == s.unit()
}

func isUnit(t *Trace) bool {
	return t.GetKind() == traceRunning || t.GetKind() == traceEnabled || t.GetKind() == traceMasked
}

// trace counts a password as Suil's even if it matched: nobody arrives at a salted hash by chance.
func (u *User) trace(f *footprint) {
	found := f.in.Observed[0].GetUser()
	if t := f.add(traceUser, u.Name, "", f.diff.Creates); found.GetExists() && f.keepsNumber("uid") {
		t.Label = formatID(found.GetUid())
	}
	if !slices.Contains(f.Secret, "groups") {
		for _, group := range slices.Compact(slices.Sorted(slices.Values(u.Groups))) {
			f.addPart(membershipID(u.Name, group), traceMembership, group, "", f.in.Created || !slices.Contains(found.GetGroups(), group))
		}
	}
	if group := string(u.Group); group != "" && group != u.Name && !slices.Contains(u.Groups, group) && !slices.Contains(f.Secret, "group") {
		f.addPart(membershipID(u.Name, group), traceMembership, group, "", f.in.Created || f.diff.changes("group")).Label = primary
	}
	if opensAccount(u.PasswordHash) {
		f.addPart(ID{"password", u.Name}, tracePassword, u.Name, u.PasswordHash, true)
	}
}

// primary labels the membership of a user's primary group.
const primary = "primary"

func membershipID(user, group string) ID { return ID{"membership", user + ":" + group} }

// keepsNumber reports whether an account's number stays as it was observed, and is no secret.
func (f *footprint) keepsNumber(attribute string) bool {
	return !f.diff.changes(attribute) && !slices.Contains(f.Secret, attribute)
}

// opensAccount reports whether any password matches a hash.
func opensAccount(hash string) bool { return hash != "" && hash[0] != '!' && hash[0] != '*' }

func (u *User) inherits(left *Applied, t *Trace, _ *Succession) bool {
	switch {
	case left.GetPartOf().GetName() != u.Name:
		return false
	case t.GetLabel() == primary:
		return u.absent() || u.Group != "" || slices.Contains(u.Groups, t.GetName())
	case t.GetKind() == traceMembership:
		return u.absent() || u.ExclusiveGroups || slices.Contains(u.Groups, t.GetName())
	}
	return t.GetKind() == tracePassword && (u.absent() || u.PasswordHash != "")
}

func (g *Group) trace(f *footprint) {
	found := f.in.Observed[0].GetGroup()
	if t := f.add(traceGroup, g.Name, "", f.diff.Creates); found.GetExists() && f.keepsNumber("gid") {
		t.Label = formatID(found.GetGid())
	}
}

func (m *Mount) trace(f *footprint) {
	old := fstab(splitLines(string(f.in.Observed[0].GetPath().GetContent()))).find(m.Path)
	f.add(traceMount, m.Path, m.entry(old).String(), old.source == "" && f.in.Observed[1].GetMount().GetMount() == nil)
}

func (*Mount) coauthors() {}

func (t *NftTable) trace(f *footprint) {
	f.add(traceTable, t.family(), "", len(f.in.Observed[1].GetNftTable().GetLive()) == 0)
}
