package kind

import (
	"cmp"
	"context"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// Download is a file that is known by its hash.
type Download struct {
	Path string `attr:"path,key" doc:"The file's absolute path. Missing parents are made."`
	Origin
	Ownership
	Mode *ModeRule `attr:"mode,meta" doc:"Its mode. A new file without one is 0644, or 0600 if it is sensitive."`
	Writing
	Loss

	open Opener
}

// Validate implements Resource.
func (r *Download) Validate() error {
	return cmp.Or(validatePath("path", r.Path), r.Origin.validate(), r.Writing.validate())
}

// prepare fetches nothing yet: a node that matches needs no download.
func (r *Download) prepare(_ context.Context, f Fetcher) (Resource, error) {
	prepared := *r
	prepared.open = r.opener(f)
	return &prepared, nil
}

// Probes implements Resource.
func (r *Download) Probes() []*executorv1.Probe {
	return []*executorv1.Probe{PathProbe(&executorv1.PathProbe{Path: r.Path, Follow: isTrue(r.Follow), Hash: true}), r.probe()}
}

// Diff implements Resource.
func (r *Download) Diff(in Input) (Diff, error) {
	d := Diff{Set: r.Set}
	found := in.Observed[0].GetPath()
	metadata, err := r.metadata(in.Observed[1].GetOwner(), r.Mode.ofFile(found, in.Sensitive))
	if err := cmp.Or(checkType(found, typeFile, r.Follow), err); err != nil {
		return d, err
	}
	if found.GetType() != typeFile {
		d.createFile(found, metadata, in.Sensitive)
	}
	var content *executorv1.FileContent
	if found.GetSha256() != r.sha256() {
		d.compareHash(found, r.sha256())
		content = r.validated(d.streamed(r.sha256(), r.open))
	}
	d.ensureFile(found, r.Ownership, metadata, content)
	return d, nil
}

func (r *Download) paths() []string     { return []string{r.Path} }
func (r *Download) after() []ID         { return append(containers(r.Path), r.accounts()...) }
func (r *Download) guarded() bool       { return controlsLogin(r.Path) }
func (r *Download) sensitive() []string { return r.hides("source", "sha256") }
