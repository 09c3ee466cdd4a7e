package kind

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
	"suil.dev/suil/server/internal/resource/keyfile"
)

// keyLabel is the label of a key's trace, or a section's: all that finds it in its file again.
type keyLabel struct {
	Format  keyfile.Format `json:"format"`
	Dialect string         `json:"dialect,omitempty"`
	Key     KeyPath        `json:"key"`
}

func (s *Setting) label(depth int) string {
	label, _ := json.Marshal(keyLabel{s.key().Format, s.Dialect, s.Key[:depth]}) // Strings can always be encoded.
	return string(label)
}

// tracedKey returns the key or the section that a trace stands for.
func tracedKey(t *Trace) (key keyfile.Key, ok bool) {
	var label keyLabel
	if err := json.Unmarshal([]byte(t.GetLabel()), &label); err != nil || len(label.Key) == 0 {
		return key, false
	}
	return keyfile.Key{Format: label.Format, Dialect: label.Dialect, Path: label.Key, File: t.GetName()}, true
}

// findIn returns what a file's content has of a key, which is nothing if it cannot be read.
func findIn(content []byte, key keyfile.Key) keyfile.Found {
	found, _ := key.Find(strings.TrimPrefix(string(content), byteOrderMark))
	return found
}

// stateOfKey is what a key's digest is made from.
func stateOfKey(found keyfile.Found) string { return fmt.Sprintf("%q", found.Written) }

// trace counts a key as created only if the file did not have it. A file that the
// setting makes is traced as empty, which is how it must be to be removed.
func (s *Setting) trace(f *footprint) {
	file := f.in.Observed[0].GetPath()
	before := findIn(f.in.Observed[len(f.in.Observed)-1].GetPath().GetContent(), s.key())
	after := before
	if f.diff.Changed() {
		after = findIn(f.diff.Operations[0].GetChangePath().GetFile().GetData(), s.key())
	}
	t := f.add(traceSetting, file.GetPath(), stateOfKey(after), f.diff.Changed())
	if t.Label = s.label(len(s.Key)); !f.diff.Changed() {
		return
	}
	if before.Depth == len(s.Key) {
		t.Origin = rewritten
	} else if before.Depth < len(s.Key)-1 {
		f.add(traceSection, file.GetPath(), "", true).Label = s.label(before.Depth + 1)
	}
	if file.GetType() == typeAbsent {
		f.add(traceFile, file.GetPath(), hashOf(s.key().Format.Empty()), true)
	}
}

// inherits reports whether s decides on a key that was left, or needs a section.
func (s *Setting) inherits(_ *Applied, t *Trace, _ *Succession) bool {
	key, ok := tracedKey(t)
	switch {
	case !ok:
		return false
	case t.GetKind() == traceSection:
		return !s.absent() && len(s.Key) > len(key.Path) && s.Key.within(key.Path)
	case t.GetKind() != traceSetting:
		return false
	case key.Format == keyfile.JSON:
		return KeyPath(key.Path).within(s.Key) || !s.absent() && s.Key.within(key.Path)
	}
	return s.key().Same(key)
}

// settingRemover removes a key, and with it the section that was made for it, if nothing else is in that.
type settingRemover struct{ traced }

func (s settingRemover) probes() []*executorv1.Probe {
	return []*executorv1.Probe{textProbe(s.name(), false)}
}

// present counts a key as there if its file cannot be read, so that the reason is listed.
func (s settingRemover) present(in Input) bool {
	file := in.Observed[0].GetPath()
	key, ok := tracedKey(s.trace)
	if !ok || !there(in) || file.GetType() != typeFile {
		return false
	} else if s.trace.GetKind() == traceSection || !file.GetHasContent() {
		return true
	}
	found, err := key.Find(strings.TrimPrefix(string(file.GetContent()), byteOrderMark))
	return err != nil || found.Depth == len(key.Path)
}

func (s settingRemover) remove(v *Verdict, in Input) error {
	if s.trace.GetKind() == traceSection {
		return nil // It goes in the same write as its key.
	} else if s.trace.GetOrigin() == rewritten {
		return errors.New("the key had another value before")
	}
	file := in.Observed[0].GetPath()
	old, err := textOf(file)
	if err := cmp.Or(s.foreign(), s.displaced(file, typeFile), err); err != nil {
		return err
	}
	key, _ := tracedKey(s.trace)
	body := strings.TrimPrefix(old, byteOrderMark)
	edited, err := key.Delete(body)
	if err == nil {
		edited, err = key.DeleteEmpty(edited, s.foreignDepth(key))
	}
	if err := cmp.Or(inFile(s.name(), err), s.edited(stateOfKey(findIn(file.GetContent(), key)))); err != nil {
		return err
	}
	edited = strings.TrimSuffix(old, body) + edited
	v.writeText(file, edited, false)
	v.written[s.name()] = hashOf(edited)
	return nil
}

// foreignDepth returns how many names of a key's path lead to sections that Suil did not create.
func (s settingRemover) foreignDepth(key keyfile.Key) int {
	for _, t := range s.left.GetTraces() {
		if section, ok := tracedKey(t); ok && t.GetKind() == traceSection && KeyPath(key.Path).within(section.Path) {
			return len(section.Path) - 1
		}
	}
	return len(key.Path) - 1
}
