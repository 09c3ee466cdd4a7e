package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// Open implements [fs.FS].
func (s *Snapshot) Open(name string) (fs.File, error) {
	about, err := s.Stat(name)
	if err != nil {
		return nil, err
	}
	if about.IsDir() {
		return &openDir{about, s.list(name)}, nil
	}
	f, _ := s.File(name)
	content, err := s.open(f)
	if err != nil {
		return nil, err
	}
	return openFile{content, about}, nil
}

// Stat implements [fs.StatFS].
func (s *Snapshot) Stat(name string) (fs.FileInfo, error) {
	if f, ok := s.File(name); ok {
		return info{path.Base(name), f.Size, f.mode()}, nil
	}
	if name == "." || len(s.under(name)) > 0 {
		return info{path.Base(name), 0, dirMode}, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// ReadDir implements [fs.ReadDirFS].
func (s *Snapshot) ReadDir(name string) ([]fs.DirEntry, error) {
	about, err := s.Stat(name)
	if err != nil {
		return nil, err
	}
	if !about.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errors.New("not a folder")}
	}
	return s.list(name), nil
}

func (s *Snapshot) list(dir string) []fs.DirEntry {
	var entries []fs.DirEntry
	for _, f := range s.under(dir) {
		name, _, deeper := strings.Cut(strings.TrimPrefix(f.Path, dir+"/"), "/")
		switch {
		case !deeper:
			entries = append(entries, fs.FileInfoToDirEntry(info{name, f.Size, f.mode()}))
		case len(entries) == 0 || entries[len(entries)-1].Name() != name:
			entries = append(entries, fs.FileInfoToDirEntry(info{name, 0, dirMode}))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

const (
	fileMode fs.FileMode = 0o444
	dirMode              = fs.ModeDir | 0o555
)

func (f File) mode() fs.FileMode {
	if f.Executable {
		return fileMode | 0o111
	}
	return fileMode
}

type info struct {
	name string
	size int64
	mode fs.FileMode
}

func (i info) Name() string       { return i.name }
func (i info) Size() int64        { return i.size }
func (i info) Mode() fs.FileMode  { return i.mode }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.mode.IsDir() }
func (i info) Sys() any           { return nil }

type openFile struct {
	Content
	about fs.FileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.about, nil }

type openDir struct {
	about  fs.FileInfo
	unread []fs.DirEntry
}

func (d *openDir) Stat() (fs.FileInfo, error) { return d.about, nil }
func (d *openDir) Close() error               { return nil }

func (d *openDir) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.about.Name(), Err: errors.New("is a folder")}
}

func (d *openDir) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(d.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.unread) {
		n = len(d.unread)
	}
	entries := d.unread[:n:n]
	d.unread = d.unread[n:]
	return entries, nil
}
