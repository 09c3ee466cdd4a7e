// Package snapshot freezes the files of a site: those of a folder, of a Git
// commit, or of a push.
//
// A snapshot is a manifest of paths, sizes and hashes, with a way to open each
// file, so a huge file costs no memory. Its id is the hash of the manifest.
package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"

	"suil.dev/suil/internal/fault"
)

// Limits on a snapshot, far above real use.
const (
	maxFiles = 200_000
	maxSize  = 16 << 30
	maxPath  = 1024
)

// Why files are refused.
var (
	ErrInvalid  = fault.Invalid.Errorf("invalid site")
	ErrTooLarge = fault.TooLarge.Errorf("site too large")

	errTooMany = fmt.Errorf("%w: it has more than %d files", ErrTooLarge, maxFiles)
	errTooBig  = fmt.Errorf("%w: it holds more than %d GiB", ErrTooLarge, maxSize>>30)
)

// File is a line of the manifest.
type File struct {
	Path string // from the site's folder, with forward slashes
	Size int64
	Sum  string // SHA-256, in hex
	// Executable says that its owner may run it. That is kept only under files/, for the trees that copy it.
	Executable bool
}

// Content is an open file.
type Content interface {
	io.Reader
	io.ReaderAt
	io.Closer
}

// section returns part of r as a Content whose Close leaves r open.
func section(r io.ReaderAt, offset, size int64) Content {
	return nopCloser{io.NewSectionReader(r, offset, size)}
}

type nopCloser struct{ *io.SectionReader }

func (nopCloser) Close() error { return nil }

// Snapshot is an immutable set of files. It is an [io/fs.FS], whose files are
// also [io.ReaderAt], and is safe for concurrent use.
type Snapshot struct {
	id, commit string
	files      []File // by path
	size       int64
	open       func(File) (Content, error)
}

// New returns the snapshot of files whose content is kept elsewhere.
func New(files []File, commit string, open func(File) (Content, error)) (*Snapshot, error) {
	if len(files) > maxFiles {
		return nil, errTooMany
	}
	s := &Snapshot{commit: commit, files: slices.Clone(files), open: open}
	slices.SortFunc(s.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	manifest := sha256.New()
	for i, f := range s.files {
		if err := checkPath(f.Path); err != nil {
			return nil, err
		}
		if i > 0 && s.files[i-1].Path == f.Path {
			return nil, fmt.Errorf("%w: %q is given twice", ErrInvalid, f.Path)
		}
		if len(s.under(f.Path)) > 0 {
			return nil, fmt.Errorf("%w: %q is both a file and a folder", ErrInvalid, f.Path)
		}
		s.size += f.Size
		fmt.Fprintf(manifest, "%s  %s\n", f.Sum, f.Path)
		if f.Executable {
			fmt.Fprintln(manifest, "executable")
		}
	}
	if s.size > maxSize {
		return nil, errTooBig
	}
	s.id = hex.EncodeToString(manifest.Sum(nil))
	return s, nil
}

// FromMap returns a snapshot of the texts in files, by path.
func FromMap(files map[string]string) (*Snapshot, error) { return new(Snapshot).With(files) }

// With returns a snapshot that has the texts in files as well as those of s.
func (s *Snapshot) With(files map[string]string) (*Snapshot, error) {
	blobs := make(map[string]blob, len(s.files)+len(files))
	for _, f := range s.files {
		blobs[f.Path] = blob{size: f.Size, sum: f.Sum, executable: f.Executable, open: func() (Content, error) { return s.open(f) }}
	}
	for name, text := range files {
		blobs[name] = heldBlob([]byte(text))
	}
	return fromBlobs(blobs, s.commit)
}

// ID returns the hash that names the snapshot. It depends on the files alone.
func (s *Snapshot) ID() string { return s.id }

// Commit returns the Git commit that the files come from, or "".
func (s *Snapshot) Commit() string { return s.commit }

// Files returns the manifest, by path. The caller must not change it.
func (s *Snapshot) Files() []File { return s.files }

// Size returns the total size of the files.
func (s *Snapshot) Size() int64 { return s.size }

// File returns the manifest's line for a path.
func (s *Snapshot) File(path string) (File, bool) {
	i, found := s.search(path)
	if !found {
		return File{}, false
	}
	return s.files[i], true
}

// OpenContent opens a file of the manifest.
func (s *Snapshot) OpenContent(f File) (Content, error) { return s.open(f) }

func (s *Snapshot) search(path string) (int, bool) {
	return slices.BinarySearchFunc(s.files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
}

// under returns the files in a folder, at any depth.
func (s *Snapshot) under(dir string) []File {
	if dir == "." {
		return s.files
	}
	first, _ := s.search(dir + "/")
	end, _ := s.search(dir + string('/'+1))
	return s.files[first:end]
}
