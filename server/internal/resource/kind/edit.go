package kind

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Edit is the attributes of the kinds that manage a part of a file.
type Edit struct {
	Path string `attr:"path,meta" doc:"The file's absolute path. A missing file is made."`
	Writing
	State State `attr:"state,meta" doc:"present (the default) or absent."`
}

func (e *Edit) validate() error {
	if e.Path == "" {
		return invalid("path", "is required")
	}
	return cmp.Or(validatePath("path", e.Path), e.State.validate(), e.Writing.validate())
}

// Probes implements Resource.
func (e *Edit) Probes() []*executorv1.Probe {
	probes := []*executorv1.Probe{textProbe(e.Path, isTrue(e.Follow))}
	if isFalse(e.Follow) {
		// The file that replaces a link starts as a copy of what it led to.
		probes = append(probes, textProbe(e.Path, true))
	}
	return probes
}

// diff applies an edit to the file as it was observed.
func (e *Edit) diff(in Input, edit func(lines) (lines, error)) (Diff, error) {
	d := Diff{Set: e.Set}
	found := in.Observed[0].GetPath()
	if err := checkType(found, typeFile, e.Follow); err != nil {
		return d, err
	}
	source := in.Observed[len(in.Observed)-1].GetPath()
	old, err := textOf(source)
	if err != nil {
		return d, err
	}
	// A byte order mark is not part of the first line, and stays in front.
	body := strings.TrimPrefix(old, byteOrderMark)
	edited, err := edit(splitLines(body))
	text := strings.TrimSuffix(old, body) + edited.String()
	if err != nil || text == old {
		return d, err
	}
	if again, err := edit(splitLines(edited.String())); err != nil || again.String() != edited.String() {
		return d, errors.New("the edit is not stable: it would change the file again on every run")
	}

	metadata := new(executorv1.Metadata)
	if found.GetType() != typeFile {
		d.create(found)
		if source.GetType() == typeFile {
			metadata = &executorv1.Metadata{Uid: &source.Uid, Gid: &source.Gid, Mode: &source.Mode}
		} else if in.Sensitive {
			metadata.Mode = new(uint32(privateMode))
		}
	}
	d.compareText(source, text)
	d.write(found, metadata, e.validated(inline(text)))
	return d, nil
}

func (e *Edit) paths() []string { return []string{e.Path} }
func (e *Edit) after() []ID     { return append(containers(e.Path), ID{"file", e.Path}) }
func (e *Edit) absent() bool    { return e.State == Absent }
func (e *Edit) guarded() bool   { return controlsLogin(e.Path) }

// editsID is another name for the last edit that may make a file.
func editsID(path string) ID { return ID{"edits", path} }

func (e *Edit) alsoKnownAs() []ID {
	if e.absent() {
		return nil
	}
	return []ID{editsID(e.Path)}
}

// coexists reports whether an edit and another resource on its path can both hold.
func (e *Edit) coexists(other Resource) bool {
	switch other := other.(type) {
	case editor:
		return true
	case *File:
		return other.sha256() == "" && (e.absent() || !other.absent())
	case *Symlink:
		return isTrue(e.Follow) || other.absent()
	}
	return false
}

// lines is a file's lines, each with whatever ending it has. Editing them
// leaves every other byte as it was, in any encoding that extends ASCII.
type lines []string

func splitLines(text string) lines { return slices.Collect(strings.Lines(text)) }

func (l lines) String() string { return strings.Join(l, "") }

// bare returns a line without its ending.
func bare(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// ending returns the line ending that the file uses.
func (l lines) ending() string {
	if len(l) > 0 && strings.HasSuffix(l[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// add appends bare lines.
func (l lines) add(added ...string) lines {
	ending := l.ending()
	if last := len(l) - 1; last >= 0 && !strings.HasSuffix(l[last], "\n") {
		l[last] += ending
	}
	for _, line := range added {
		l = append(l, line+ending)
	}
	return l
}

// replace puts bare lines in the place of l[first] to l[last], and keeps their line endings.
func (l lines) replace(first, last int, with ...string) lines {
	endingOf := func(line string) string { return line[len(bare(line)):] }
	ended := make(lines, len(with))
	for i, line := range with {
		ended[i] = line + endingOf(l[first])
		if i == len(with)-1 {
			ended[i] = line + endingOf(l[last])
		}
	}
	return slices.Replace(l, first, last+1, ended...)
}
