package kind

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// File is a regular file.
type File struct {
	Path    string  `attr:"path,key" doc:"The file's absolute path. Missing parents are made."`
	Content *string `attr:"content" doc:"What it holds."`
	Source  *Blob   `attr:"source" doc:"A file of the module or site that holds its content."`
	Replace *bool   `attr:"replace,meta" doc:"False writes the content only if the file is missing. Its owner and mode are still managed."`
	Ownership
	Mode *ModeRule `attr:"mode,meta" doc:"Its mode. A new file without one is 0644, or 0600 if it is sensitive."`
	Writing
	Loss
	State State `attr:"state,meta" doc:"present (the default) or absent."`
}

// Validate implements Resource.
func (f *File) Validate() error {
	if f.Content != nil && f.Source != nil {
		return invalid("source", "cannot be given with content")
	}
	return cmp.Or(validatePath("path", f.Path), f.State.validate(), f.validate())
}

// Probes implements Resource.
func (f *File) Probes() []*executorv1.Probe {
	probe := &executorv1.PathProbe{Path: f.Path, Follow: isTrue(f.Follow)}
	if sha256 := f.sha256(); sha256 != "" && !f.absent() {
		probe.ContentLimit, probe.WantedSha256 = maxShown, sha256
	}
	return []*executorv1.Probe{PathProbe(probe), f.probe()}
}

// Diff implements Resource.
func (f *File) Diff(in Input) (Diff, error) {
	d := Diff{Set: f.Set}
	found := in.Observed[0].GetPath()
	if f.absent() {
		if found.GetType() == typeDirectory {
			return d, inTheWay(found, typeFile)
		}
		d.remove(found)
		return d, nil
	}
	metadata, err := f.metadata(in.Observed[1].GetOwner(), f.Mode.ofFile(found, in.Sensitive))
	if err := cmp.Or(checkType(found, typeFile, f.Follow), err); err != nil {
		return d, err
	}

	var content *executorv1.FileContent
	if found.GetType() != typeFile {
		d.createFile(found, metadata, in.Sensitive)
		content = inline("")
	}
	if sha256 := f.wantedSHA256(); sha256 != "" && sha256 != found.GetSha256() && !f.spares(found) {
		if content, err = f.compareContent(&d, found); err != nil {
			return d, err
		}
		content = f.validated(content)
	}
	if f.sha256() != "" || !d.revives(f.Path, found, metadata) {
		d.ensureFile(found, f.Ownership, metadata, content)
	}
	return d, nil
}

// createFile records that a file is new, and makes it private if it is sensitive and has no mode.
func (d *Diff) createFile(found *executorv1.PathState, metadata *executorv1.Metadata, sensitive bool) {
	d.create(found)
	if metadata.Mode == nil && sensitive {
		metadata.Mode = new(uint32(privateMode))
	}
}

// ensureFile gives a file the wanted metadata and, unless it is nil, new content.
func (d *Diff) ensureFile(found *executorv1.PathState, o Ownership, metadata *executorv1.Metadata, content *executorv1.FileContent) {
	before := len(d.Changes)
	d.compareMetadata(found, o, metadata)
	if content != nil {
		d.write(found, metadata, content)
	} else if len(d.Changes) > before {
		d.changePath(found, metadata)
	}
}

// compareContent records the change of content, and returns what to send.
func (f *File) compareContent(d *Diff, found *executorv1.PathState) (*executorv1.FileContent, error) {
	if f.Content != nil {
		d.compareText(found, *f.Content)
		return inline(*f.Content), nil
	}
	if f.Source.Size > maxShown {
		d.compareHash(found, f.Source.SHA256)
	} else {
		text, err := readBlob(f.Source)
		if err != nil {
			return nil, fmt.Errorf("read source: %w", err)
		}
		d.compareText(found, text)
	}
	return d.streamed(f.Source.SHA256, f.Source.opener()), nil
}

func readBlob(b *Blob) (string, error) {
	r, err := b.Open()
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(r)
	return string(data), errors.Join(err, r.Close())
}

// spares reports whether what was found keeps its content, whatever that is.
func (f *File) spares(found *executorv1.PathState) bool {
	return isFalse(f.Replace) && found.GetType() == typeFile
}

func (f *File) trace(of *footprint) { of.seeds = isFalse(f.Replace) }

// sha256 returns the hash of the content that the file must always have, or "" if that is not managed.
// Content that is not managed is not hashed either, so a later edit never passes for Suil's own.
func (f *File) sha256() string {
	if isFalse(f.Replace) {
		return ""
	}
	return f.wantedSHA256()
}

// wantedSHA256 returns the hash of the content that a new file gets, or "" if none is given.
func (f *File) wantedSHA256() string {
	switch {
	case f.Content != nil:
		return hashOf(*f.Content)
	case f.Source != nil:
		return f.Source.SHA256
	}
	return ""
}

func (f *File) paths() []string     { return []string{f.Path} }
func (f *File) after() []ID         { return append(containers(f.Path), f.accounts()...) }
func (f *File) absent() bool        { return f.State == Absent }
func (f *File) guarded() bool       { return controlsLogin(f.Path) }
func (f *File) sensitive() []string { return f.hides("content", "source") }
