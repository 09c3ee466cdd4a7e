package kind

import (
	"context"
	"fmt"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

// PackageFile is what a .deb or an .rpm says of itself.
type PackageFile struct {
	Manager executorv1.PackageManager
	// Version is whole, with its epoch if it has one.
	Name, Version string
	// Description is as in the executor's PackageFile.
	Description []byte
}

func (p *Package) fromFile() bool { return p.Origin != Origin{} }

func (p *Package) validateFile() error {
	if !p.fromFile() {
		return nil
	}
	return p.validate()
}

// prepare reads the file, and returns a package that wants its version.
func (p *Package) prepare(ctx context.Context, f Fetcher) (Resource, error) {
	if !p.fromFile() {
		return p, nil
	}
	blob, err := p.blob(ctx, f)
	if err != nil {
		return nil, err
	}
	file, err := f.ReadPackage(blob)
	switch {
	case err != nil:
		return nil, err
	case file.Name != withoutArchitecture(p.Name):
		return nil, fmt.Errorf("the file holds the package %q, so the resource must have that name", file.Name)
	case !packageVersion.MatchString(file.Version):
		return nil, fmt.Errorf("the file gives its version as %q, which is not one", file.Version)
	case p.Version != "" && schemeOf(file.Manager).Compare(file.Version, p.Version) != 0:
		return nil, fmt.Errorf("the file holds version %s, not %s", file.Version, p.Version)
	}
	prepared := *p
	prepared.Origin, prepared.Version, prepared.file = Origin{Source: blob, SHA256: p.sha256()}, file.Version, file
	return &prepared, nil
}

// compareFile goes by name and version, as the package manager does. No other package can stand in for a file's.
func (p *Package) compareFile(d *Diff, found *executorv1.PackageState, change *executorv1.PackageChange) error {
	if found.GetManager() != p.file.Manager {
		formats := map[executorv1.PackageManager]string{
			executorv1.PackageManager_PACKAGE_MANAGER_APT: ".deb",
			executorv1.PackageManager_PACKAGE_MANAGER_DNF: ".rpm",
		}
		return mendedBy(fmt.Errorf("the node installs %s files, not %s", formats[found.GetManager()], formats[p.file.Manager]))
	}
	if err := p.comparePresent(d, found, change); err != nil || !brings(change) {
		return err
	}
	d.change("file", "", shortHash(p.sha256()))
	change.File = &executorv1.PackageFile{Sha256: p.sha256(), Description: p.file.Description}
	d.streamed(p.sha256(), p.Source.opener())
	return nil
}

// Streams returns the content that follows one of the operations, in order.
func (d *Diff) Streams(op *executorv1.Operation) (contents []Opener) {
	if file := op.GetChangePath().GetFile(); file.GetStreamed() {
		return []Opener{d.Contents[file.GetSha256()]}
	}
	for _, change := range op.GetChangePackages().GetChanges() {
		if file := change.GetFile(); file != nil {
			contents = append(contents, d.Contents[file.GetSha256()])
		}
	}
	return contents
}
