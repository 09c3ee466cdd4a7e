package download

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"suil.dev/suil/server/internal/resource/kind"
)

const (
	maxMembers = 200_000
	// maxTarget is the kernel's limit on a link's target.
	maxTarget = 4096
	// indexName is the file of an unpacked archive that lists its members. The
	// other files are their contents, named by hash.
	indexName = "index"
	// unpackedSuffix ends the name of an unpacked archive in the cache. Its number goes up when
	// an archive would unpack differently, so that the old result is not used.
	unpackedSuffix = ".members2"
)

var errTooMany = fmt.Errorf("it has more than %d members", maxMembers)

// member is a kind.Member as the index stores it.
type member struct {
	Name, Target, SHA256 string
	Mode                 kind.Mode
	Size                 int64
	Modified             time.Time
}

// Unpack implements kind.Fetcher. Members keep their permission bits, but never
// set-ID bits, and a hard link becomes a copy.
func (c *Cache) Unpack(ctx context.Context, archive *kind.Blob) ([]kind.Member, error) {
	dir, err := c.entry(ctx, archive.SHA256+unpackedSuffix, func(_ context.Context, dir string) error {
		return unpack(archive, dir)
	})
	if err != nil {
		return nil, fmt.Errorf("unpack the archive: %w", err)
	}
	data, err := os.ReadFile(filepath.Join(dir, indexName))
	if err != nil {
		return nil, err
	}
	var index []member
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&index); err != nil {
		return nil, fmt.Errorf("read the index in %s: %w", dir, err)
	}
	members := make([]kind.Member, len(index))
	for i, m := range index {
		members[i] = kind.Member{Name: m.Name, Mode: m.Mode, Modified: m.Modified, Target: m.Target}
		if m.SHA256 != "" {
			members[i].Content = blobAt(filepath.Join(dir, m.SHA256), m.SHA256, m.Size)
		}
	}
	return members, nil
}

// unpacker stores members by hash, so that no name in an archive ever reaches
// the server's file system.
type unpacker struct {
	archive *kind.Blob
	dir     string
	members []member
	// files finds the file that a hard link names.
	files map[string]member
	size  int64
}

func unpack(archive *kind.Blob, dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	u := &unpacker{archive: archive, dir: dir, files: make(map[string]member)}
	if err := u.read(); err != nil {
		return err
	}
	var index bytes.Buffer
	if err := gob.NewEncoder(&index).Encode(u.members); err != nil {
		return err
	}
	_, _, err := save(filepath.Join(dir, indexName), &index, maxSize)
	return err
}

// totals adds up an archive's members from their headers.
type totals struct{ members, size uint64 }

func (t *totals) add(size uint64) error {
	t.members, t.size = t.members+1, t.size+min(size, maxSize+1)
	switch {
	case t.members > maxMembers:
		return errTooMany
	case t.size > maxSize:
		return errTooLarge
	}
	return nil
}

func (u *unpacker) add(name string, mode fs.FileMode, modified time.Time, content io.Reader) error {
	m := member{Name: name, Mode: kind.Mode(mode.Perm()), Modified: modified.UTC()}
	switch mode.Type() {
	case fs.ModeDir:
		m.Mode |= 0o700 // Otherwise only root could fill it.
	case fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, maxTarget))
		if err != nil || len(target) == 0 {
			return errors.Join(fmt.Errorf("the link %q has no readable target", name), err)
		}
		m.Target = string(target)
	case 0:
		var err error
		if m.SHA256, m.Size, err = u.store(content); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		u.files[path.Clean(name)] = m
	default:
		return fmt.Errorf("%q is a device, socket or pipe", name)
	}
	u.members = append(u.members, m)
	return nil
}

func (u *unpacker) addCopy(name, original string) error {
	m, ok := u.files[path.Clean(original)]
	if !ok {
		return fmt.Errorf("%q is a hard link to %q, which is not an earlier file of the archive", name, original)
	}
	m.Name = name
	u.members = append(u.members, m)
	return nil
}

func (u *unpacker) store(content io.Reader) (sha256 string, size int64, err error) {
	staged := filepath.Join(u.dir, "member")
	if sha256, size, err = save(staged, content, maxSize-u.size); err != nil {
		return "", 0, err
	}
	u.size += size
	return sha256, size, os.Rename(staged, filepath.Join(u.dir, sha256))
}
