package kind

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// Folder is a folder of a module or of the site. Every node that names it shares its members.
type Folder struct{ members layout }

// FolderFile is a file of a folder, at any depth.
type FolderFile struct {
	// Path is clean, and relative to the folder.
	Path       string
	Content    *Blob
	Executable bool
}

// FolderBlob returns what stands for a folder where a source is looked up. It cannot be opened,
// and its hash covers each file's name, content and executable bit.
func FolderBlob(files []FolderFile) (*Blob, error) {
	members := make([]Member, len(files))
	for i, f := range files {
		members[i] = Member{Name: "/" + f.Path, Mode: NewFileMode, Content: f.Content}
		if f.Executable {
			members[i].Mode |= enterBits
		}
	}
	sorted, err := layOut(members)
	if err != nil {
		return nil, err
	}
	h := sha256.New()
	for _, m := range sorted {
		if m.Content != nil {
			fmt.Fprintf(h, "%s %s %q\n", m.Content.SHA256, m.Mode, m.Name)
		}
	}
	return &Blob{SHA256: fmt.Sprintf("%x", h.Sum(nil)), Folder: &Folder{sorted}}, nil
}

func decodeFolder(v *suilv1.Value, sources Sources) (reflect.Value, error) {
	name, err := decodeString(v)
	if err != nil {
		return reflect.Value{}, err
	}
	blob, err := sources(name)
	if err != nil {
		return reflect.Value{}, err
	} else if blob.Folder == nil {
		return reflect.Value{}, errors.New("must be a folder")
	}
	return reflect.ValueOf(*blob.Folder), nil
}

// isProgram reports whether a member is a file that is meant to be run.
func (m Member) isProgram() bool { return m.Content != nil && m.Mode&enterBits != 0 }
