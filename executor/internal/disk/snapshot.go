package disk

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
)

// maxSnapped is the size of the largest file that a snapshot copies.
const maxSnapped = 1 << 20

// Snapshot is a copy, in memory, of the small files that match some patterns. Unlike
// a Backup it outlasts a program that writes in place, and restoring it takes free space.
type Snapshot struct {
	disk     *Disk
	patterns []string
	// files has every path that matched, with nil for one that is not a small file.
	files map[string]*snapped
}

type snapped struct {
	content  []byte
	metadata metadata
}

// Snapshot copies what it can.
func (d *Disk) Snapshot(patterns []string) *Snapshot {
	s := &Snapshot{disk: d, patterns: patterns, files: make(map[string]*snapped)}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			s.files[path] = snap(path)
		}
	}
	return s
}

func snap(path string) *snapped {
	p, err := locate(path, 0)
	if err != nil {
		return nil
	}
	defer p.close()
	if p.found.typ != typeFile {
		return nil
	}
	content, whole, _ := p.found.read(maxSnapped)
	m, err := metadataOf(p.found)
	if err != nil || !whole {
		return nil
	}
	return &snapped{content, m}
}

func (s *snapped) equal(other *snapped) bool {
	return other != nil && bytes.Equal(s.content, other.content) &&
		s.metadata.uid == other.metadata.uid && s.metadata.gid == other.metadata.gid && s.metadata.mode == other.metadata.mode
}

// Restore puts back the files that have changed, removes the new ones, and returns the paths of those that it could.
func (s *Snapshot) Restore(ctx context.Context) (restored []string) {
	now := s.disk.Snapshot(s.patterns).files
	all := maps.Clone(now)
	maps.Copy(all, s.files)
	for path := range all {
		b := &Backup{disk: s.disk, path: path}
		switch old, existed := s.files[path]; {
		case old != nil && !old.equal(now[path]):
			b.typ, b.replaced, b.metadata, b.content = typeFile, true, old.metadata, bytes.NewReader(old.content)
		case existed || now[path] == nil:
			continue
		}
		if b.Restore(ctx) == nil {
			restored = append(restored, path)
		}
	}
	slices.Sort(restored)
	return restored
}
