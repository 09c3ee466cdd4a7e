package kind

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// there reports whether an observed path has something at it that no earlier change removes.
func there(in Input) bool {
	found := in.Observed[0].GetPath()
	return found.GetType() != typeAbsent && !in.Removed(found.GetPath())
}

// displaced returns an error unless the path is still the same place, with the same sort of thing at it.
func (t traced) displaced(found *executorv1.PathState, want executorv1.PathType) error {
	switch {
	case found.GetPath() != t.name():
		return fmt.Errorf("%s now leads to %s", t.name(), found.GetPath())
	case found.GetType() != want:
		return fmt.Errorf("%s is now a %s", t.it(), typeName(found.GetType()))
	case found.GetMountPoint() && !isText(t.trace):
		return fmt.Errorf("something is mounted on %s", t.it())
	}
	return nil
}

// removePath shows the resource's own path as a change of state, and any other as an entry.
func (t traced) removePath(v *Verdict, found *executorv1.PathState) {
	if t.isItself(t.trace) {
		v.change("state", string(Present), string(Absent))
	} else {
		v.change("entry", found.GetPath(), string(Absent))
	}
	v.unlink(found)
	v.written[found.GetPath()] = ""
}

// fileRemover removes a file or a link.
type fileRemover struct{ traced }

func (f fileRemover) probes() []*executorv1.Probe {
	if isSudoers(f.name()) {
		return append([]*executorv1.Probe{textProbe(f.name(), false)}, f.loginProbes()...)
	}
	return []*executorv1.Probe{PathProbe(&executorv1.PathProbe{Path: f.name(), Hash: f.foreign() == nil})}
}

func (fileRemover) present(in Input) bool { return there(in) }

func (f fileRemover) remove(v *Verdict, in Input) error {
	found, want := in.Observed[0].GetPath(), typeFile
	if f.trace.GetKind() == traceLink {
		want = typeSymlink
	}
	if hash, edited := v.written[f.name()]; edited {
		found = &executorv1.PathState{Path: f.name(), Type: typeFile, Sha256: hash}
	}
	unedited := f.edited(cmp.Or(found.GetSha256(), found.GetTarget()))
	if unedited != nil && isText(f.left.GetTraces()[0]) { // The edit made the file, and others use it now.
		return errUnremarkable
	}
	if err := cmp.Or(f.foreign(), f.displaced(found, want), f.loginsKeys(found)); err != nil {
		return err
	}
	if rest, needed := loginsRules(string(found.GetContent()), in.Observed[1:], f.Logins); needed {
		if unedited == nil { // It stays, without the others' rights.
			v.writeText(found, rest, false)
		}
		return errLoginsRule
	}
	if unedited != nil {
		return unedited
	}
	f.removePath(v, found)
	if f.left.GetId().GetKind() == "sysctl" {
		v.note("the kernel keeps the value until the next boot")
	}
	return nil
}

var errLoginsOwn = errors.New("it belongs to the user that Suil logs in as")

// loginsKeys returns an error if a file holds the keys that Suil logs in with.
func (t traced) loginsKeys(found *executorv1.PathState) error {
	if isKeysFile(t.name()) && slices.Contains(t.Logins, found.GetOwner()) {
		return errLoginsOwn
	}
	return nil
}

type directoryRemover struct{ traced }

func (d directoryRemover) probes() []*executorv1.Probe {
	probe := &executorv1.PathProbe{Path: d.name()}
	if d.foreign() == nil {
		probe.Listing = executorv1.Listing_LISTING_ENTRIES
	}
	return []*executorv1.Probe{PathProbe(probe)}
}

func (directoryRemover) present(in Input) bool { return there(in) }

func (d directoryRemover) remove(v *Verdict, in Input) error {
	found := in.Observed[0].GetPath()
	if d.foreign() != nil && slices.ContainsFunc(d.left.GetTraces(), func(t *Trace) bool { return strings.HasPrefix(t.GetName(), d.name()+"/") }) {
		return errUnremarkable // An archive was unpacked there.
	}
	if err := cmp.Or(d.foreign(), d.displaced(found, typeDirectory)); err != nil {
		return err
	}
	if needer, needed := d.below[d.name()]; needed {
		return fmt.Errorf("%s needs %s", needer.ID, d.it())
	}
	var others []string
	for _, e := range found.GetEntries() {
		entry := path.Join(d.name(), e.GetPath())
		if hash, written := v.written[entry]; !in.Removed(entry) && (!written || hash != "") {
			others = append(others, e.GetPath())
		}
	}
	if len(others) > 0 {
		return fmt.Errorf("%s holds %s", d.it(), firstFew(others, ", "))
	}
	d.removePath(v, found)
	return nil
}

// textRemover removes a line or a block.
type textRemover struct{ traced }

func (t textRemover) probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{textProbe(t.name(), false)}
	if isSudoers(t.name()) {
		probes = append(probes, t.loginProbes()...)
	}
	return probes
}

// find returns the file's lines, and the first and last that are the resource's. A line that was
// edited cannot be told from any other, so it is not found.
func (t textRemover) find(in Input) (text lines, first, last int) {
	text = splitLines(strings.TrimPrefix(string(in.Observed[0].GetPath().GetContent()), byteOrderMark))
	if t.trace.GetKind() == traceLine {
		for i, line := range slices.Backward(text) {
			if t.edited(bare(line)) == nil {
				return text, i, i
			}
		}
		return text, -1, -1
	}
	block := &Block{Name: t.trace.GetLabel()}
	begins, ends := block.find(text, beginMarker), block.find(text, endMarker)
	if len(begins) == 0 {
		return text, -1, -1
	}
	return text, begins[0], slices.Max(append(ends, begins[0]))
}

func (t textRemover) present(in Input) bool {
	_, first, _ := t.find(in)
	found := in.Observed[0].GetPath()
	return there(in) && (first >= 0 || found.GetType() == typeFile && !found.GetHasContent())
}

func (t textRemover) remove(v *Verdict, in Input) error {
	found := in.Observed[0].GetPath()
	old, err := textOf(found)
	if t.trace.GetOrigin() == rewritten {
		return errors.New("it took the place of text that was there before")
	} else if err := cmp.Or(t.foreign(), t.displaced(found, typeFile), t.loginsKeys(found), err); err != nil {
		return err
	}
	text, first, last := t.find(in)
	var own []string
	for _, line := range text[first : last+1] {
		own = append(own, bare(line))
	}
	if err := t.edited(strings.Join(own, "\n")); err != nil {
		return err
	}
	if _, needed := loginsRules(text[first:last+1].String(), in.Observed[1:], t.Logins); needed {
		return errLoginsRule
	}
	edited := strings.TrimSuffix(old, text.String()) + text.replace(first, last).String()
	v.writeText(found, edited, false)
	v.written[t.name()] = hashOf(edited)
	return nil
}
